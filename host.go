package rouse

import (
	"context"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// What a host supplies. Package activities states each one's contract.
type (
	// Host is the set of parts that a worker supplies.
	Host = activities.Host
	// Store keeps tasks outside Temporal. Package store states its contract.
	Store = store.Store
	// Runner runs a task's job.
	Runner = activities.Runner
	// FleetRunner is a Runner that can send jobs to other machines, and serve theirs.
	FleetRunner = activities.FleetRunner
	// Forgetter is a Runner that deletes a task's files when the task expires.
	Forgetter = activities.Forgetter
	// Function is a job written in Go.
	Function = activities.Function
	// Scheduler decides when a job may start.
	Scheduler = activities.Scheduler
	// Exit is what a job left behind.
	Exit = activities.Exit
	// Log is one stream of a job's output.
	Log = activities.Log
	// Source reads one kind of facet.
	Source = activities.Source
	// SourceFunc adapts a function to Source.
	SourceFunc = activities.SourceFunc
	// Query asks a Source for one facet.
	Query = activities.Query
	// Classifier rules on the advisory changes of a task that has a kind.
	Classifier = activities.Classifier
	// ValueClassifier is a Classifier that is given the values before and after.
	ValueClassifier = activities.ValueClassifier
	// ValueChange is a change with those values.
	ValueChange = activities.ValueChange
	// Gate judges a task as of now.
	Gate = activities.Gate
	// Judgement is the gate's answer.
	Judgement = activities.Judgement
	// Applier applies a result.
	Applier = activities.Applier
	// ResultHolder is an Applier that can reach some exact results by itself.
	ResultHolder = activities.ResultHolder
	// MergingWaker is a Waker that needs only a way to send, and merges wakes given a Store.
	MergingWaker = activities.MergingWaker
	// WakeMessage is one message to a session.
	WakeMessage = activities.WakeMessage
	// WakeRules are the limits on a session's wakes.
	WakeRules = activities.WakeRules
	// Waker tells the session that asked.
	Waker = activities.Waker
	// Reporter has a model with no tools answer a brief.
	Reporter = activities.Reporter
	// Notifier tells the human.
	Notifier = activities.Notifier
	// Recorder is given each new record of a task.
	Recorder = activities.Recorder
)

// The moments at which a Source is asked.
const (
	AtDispatch = activities.AtDispatch
	AtDelivery = activities.AtDelivery
	AtApply    = activities.AtApply
	AtReading  = activities.AtReading
)

// ErrCannotRecheck is a Source's answer AtReading for a facet that it can no longer read.
var ErrCannotRecheck = activities.ErrCannotRecheck

// An Applier's special answers.
var (
	ErrConflict = activities.ErrConflict
	ErrCutShort = activities.ErrCutShort
)

// ErrIDTaken is Host.Admit's answer for an ID that another task has.
var ErrIDTaken = activities.ErrIDTaken

// TextLog returns a log that is held in memory, for a Runner's Exit.
func TextLog(text string) Log { return activities.TextLog(text) }

// WakeText words one wake for one or more tasks of a session. It holds nothing
// that a job printed. show is the command that prints a task.
func WakeText(show string, judged ...Judgement) string { return activities.WakeText(show, judged...) }

// Judge runs a task's gate now, outside its workflow, and changes nothing. It is
// for a host that shows a result some time after it was delivered. The
// judgement says to proceed if the session that asked should hear of it.
func Judge(ctx context.Context, host Host, t task.Task) Judgement {
	return activities.JudgeForSession(ctx, host, t)
}

// Conceal masks the secrets in a task's commands. A host that keeps the true
// spec itself calls it between [Client.Prepare] and [Client.Start], so that no
// secret reaches Temporal's history.
func Conceal(host Host, t task.Task) task.Task { return activities.Conceal(host, t) }
