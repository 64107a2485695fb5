package rouse

import (
	"context"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/wake"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// What a host supplies. Package parts states each one's contract.
type (
	// Host is the set of parts that a worker supplies.
	Host = parts.Host
	// Store keeps tasks outside Temporal. Package store states its contract.
	Store = store.Store
	// Runner runs a task's job.
	Runner = parts.Runner
	// FleetRunner is a Runner that can send jobs to other machines, and serve theirs.
	FleetRunner = parts.FleetRunner
	// Forgetter is a Runner that deletes a task's files when the task expires.
	Forgetter = parts.Forgetter
	// Function is a job written in Go.
	Function = parts.Function
	// Limits keep one owner from taking what others need.
	Limits = parts.Limits
	// Scheduler decides when a job may start.
	Scheduler = parts.Scheduler
	// Exit is what a job left behind.
	Exit = parts.Exit
	// Log is one stream of a job's output.
	Log = parts.Log
	// Source reads one kind of facet.
	Source = parts.Source
	// SourceFunc adapts a function to Source.
	SourceFunc = parts.SourceFunc
	// Query asks a Source for one facet.
	Query = parts.Query
	// Classifier rules on the advisory changes of a task that has a kind.
	Classifier = parts.Classifier
	// ValueClassifier is a Classifier that is given the values before and after.
	ValueClassifier = parts.ValueClassifier
	// ValueChange is a change with those values.
	ValueChange = parts.ValueChange
	// Gate judges a task as of now.
	Gate = parts.Gate
	// Judgement is the gate's answer.
	Judgement = parts.Judgement
	// Applier applies a result.
	Applier = parts.Applier
	// ResultHolder is an Applier that can reach some exact results by itself.
	ResultHolder = parts.ResultHolder
	// MergingWaker is a Waker that needs only a way to send, and merges wakes given a Store.
	MergingWaker = parts.MergingWaker
	// WakeMessage is one message to a session.
	WakeMessage = parts.WakeMessage
	// WakeRules are the limits on a session's wakes.
	WakeRules = parts.WakeRules
	// Waker tells the session that asked.
	Waker = parts.Waker
	// Reporter has a model with no tools answer a brief.
	Reporter = parts.Reporter
	// Notifier tells the human.
	Notifier = parts.Notifier
	// Recorder is given each new record of a task.
	Recorder = parts.Recorder
)

// The moments at which a Source is asked.
const (
	AtDispatch = parts.AtDispatch
	AtDelivery = parts.AtDelivery
	AtApply    = parts.AtApply
	AtReading  = parts.AtReading
)

// ErrCannotRecheck is a Source's answer AtReading for a facet that it can no longer read.
var ErrCannotRecheck = parts.ErrCannotRecheck

// An Applier's special answers.
var (
	ErrConflict = parts.ErrConflict
	ErrAway     = parts.ErrAway
	ErrCutShort = parts.ErrCutShort
)

// ErrIDTaken refuses a request whose ID a different one has used. Host.Admit may give it too.
var ErrIDTaken = parts.ErrIDTaken

// TextLog returns a log that is held in memory, for a Runner's Exit.
func TextLog(text string) Log { return parts.TextLog(text) }

// WakeText words one wake for one or more tasks of a session. It holds nothing
// that a job printed. show is the command that prints a task.
func WakeText(show string, judged ...Judgement) string { return wake.Text(show, judged...) }

// Judge runs a task's gate now, outside its workflow, and changes nothing. It is
// for a host that shows a result some time after it was delivered. The
// judgement says to proceed if the session that asked should hear of it.
func Judge(ctx context.Context, host Host, t task.Task) Judgement {
	return wake.JudgeForSession(ctx, engine.New(host), t)
}
