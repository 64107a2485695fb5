// Package activities holds the steps of a task, and the interfaces through
// which a host fills them in. Masking and size caps sit here, so every host
// inherits them.
package activities

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// Host is what a worker supplies. Temporal may call any step more than once,
// so every effect must be keyed by the task's or the notice's ID.
//
// An error is tried again with backoff, unless it is marked with task.Permanent.
type Host struct {
	// Notifier tells the human. It is required, unless there is a Store.
	Notifier Notifier
	// Store keeps tasks outside Temporal. With one, the plugin supplies the inbox,
	// session keys, Contract.Key, Spec.After, targets, apply claims, exact results,
	// merged wakes, recovery and expiry.
	Store store.Store
	// Temporal is the worker's connection, on which the plugin starts again a
	// workflow that is gone or stuck. Required with a Store. With neither, the plugin
	// looks for workflows that were cut off only once the worker has run a task.
	Temporal client.Client
	// DataConverter is the connection's, if that is not Temporal's default. It
	// reads a task from its workflow's history, where there is no Store.
	DataConverter converter.DataConverter
	// Retention says how long the Store keeps a task that has been read. Default: 30 days.
	Retention func() time.Duration
	// Logger hears of what recovery and expiry do. Default: slog's.
	Logger *slog.Logger
	// Runner runs commands. Without one, a command ends as not started.
	Runner Runner
	// Queue is a task queue that only this machine polls, with this plugin. A
	// command is pinned to it, so that no retry starts it elsewhere. A lone
	// worker gives its own queue. Required with a Runner.
	Queue string
	// Functions are the jobs written in Go, by name.
	Functions map[string]Function
	// Scheduler holds a job until its turn. With neither it nor a Store, Spec.After is refused.
	Scheduler Scheduler
	// Admit may complete or refuse the spec of a task that the Store does not
	// have. With no Store that is every start of a workflow, the one for an accept
	// too, since anyone may write its input. Only the ID has been checked yet. Optional.
	Admit func(ctx context.Context, t task.Task) (task.Spec, error)
	// Sources read the facets. A task that declares a kind with no source is
	// refused; an implied facet with no source is left out. A Store serves the
	// keys, sessions and Contract.Key that have no source here, and all targets.
	Sources map[envelope.Kind]Source
	// Classifier may overrule advisory changes. Default: they stand.
	Classifier Classifier
	// ClassifierTimeout is how long the Classifier may take, and so hold back a
	// notice. Default: what the sources have left of NoticeBudget.
	ClassifierTimeout time.Duration
	// Values keeps the values that a ValueClassifier is given. Default: the Store.
	Values store.Values
	// Applier applies results. Without one, Delivery.Apply is refused.
	Applier Applier
	// Waker and Reporter serve Delivery.Wake and Delivery.Report. Without them
	// those fail, and a notice says so.
	Waker    Waker
	Reporter Reporter
	// Recorder hears of each new record of a task. Optional.
	Recorder Recorder
	// OnChange hears of each change that may move the count of an inbox, on the
	// replica that made it, once it is stored. It must be quick. Calls may repeat
	// and cross, so count again, and do not add up. Optional.
	OnChange func(ctx context.Context, change task.Change)
	// SearchAttributes has each task's workflow set task.SearchAttributes, which
	// the namespace must have. It needs Temporal.
	SearchAttributes bool
	// Secrets lists the values to mask in a task's text, beside the well-known
	// shapes that are always masked. Optional.
	Secrets func(task.ID) []string
}

// Runner runs a task's job.
type Runner interface {
	// Run starts the job, or reattaches if it has started, and returns when it
	// has ended. The end of ctx must leave the job running.
	Run(ctx context.Context, t task.Task) (Exit, error)
	// Stop ends the job, or keeps it from ever starting. Run then returns.
	Stop(ctx context.Context, t task.Task) error
}

// Forgetter is a Runner that keeps files of a task, and deletes them when the task expires from the Store.
type Forgetter interface {
	Forget(id task.ID) error
}

// Scheduler decides when a job may start.
type Scheduler interface {
	// AwaitTurn returns when the task's job may start. A permanent error ends it as not started.
	AwaitTurn(ctx context.Context, t task.Task) error
}

// Exit is what a job left behind, not yet masked.
type Exit struct {
	Outcome task.Outcome
	// Stalled, in place of an outcome, says that the job has been silent for
	// Spec.Stall. Run is then called again, with Task.Stalled set.
	Stalled bool
	// Event, in the same way, is any news of a job that goes on. Logs are its lines.
	Event *task.Event
	// Logs hold the output. The tail shows the end of each, in order.
	Logs   []Log
	Result string
	// ResultLeftOut says that the job has a result, and that the task is not to hold it, as when it is too large.
	ResultLeftOut bool
}

// Log is one stream of a job's output.
type Log struct {
	// Heading introduces a log other than the job's own output.
	Heading string
	// Content is closed after reading, if it is an io.Closer.
	Content io.ReaderAt
	Size    int64
	// Searched says that Host.Secrets already lists the labelled values in this log.
	// Any other log is read whole for them, so that they stay masked in its tail.
	Searched bool
}

// Moment says why a facet is being read.
type Moment int

// The moments at which a facet is read.
const (
	AtDispatch Moment = iota // the baseline
	AtDelivery               // before a notice or a wake; speed matters
	AtApply                  // inside the applier's lock; trust no cache
	AtReading                // someone is reading a result that was delivered before
)

// ErrCannotRecheck is a source's answer AtReading for a facet that it can no
// longer read as it did. The verdict then says when that facet was last checked.
var ErrCannotRecheck = errors.New("it cannot be checked again")

// Query asks for one facet of one task.
type Query struct {
	Task   task.Task
	Facet  envelope.Facet
	Moment Moment
	// Since is when the reading began, AtReading. What was found out after it may serve several tasks.
	Since time.Time
}

// Source reads one kind of facet. An error is tried twice more, and then gives
// advisory. At dispatch, task.Refuse refuses the task and task.ErrAbsent leaves the facet out.
type Source interface {
	Read(ctx context.Context, q Query) (envelope.Reading, error)
}

// SourceFunc adapts a function to Source.
type SourceFunc func(ctx context.Context, q Query) (envelope.Reading, error)

// Read implements Source.
func (f SourceFunc) Read(ctx context.Context, q Query) (envelope.Reading, error) { return f(ctx, q) }

// Classifier rules on the advisory changes of a task that has a kind. An error
// gives advisory.
type Classifier interface {
	Classify(ctx context.Context, t task.Task, changes envelope.Delta) (envelope.Verdict, error)
}

// Gate judges the task as of now.
type Gate func(ctx context.Context) Judgement

// Judgement is the gate's answer.
type Judgement struct {
	// Proceed says whether the apply or the wake may go ahead.
	Proceed bool
	// Task carries the fresh verdict.
	Task  task.Task
	Delta envelope.Delta
	// Readings are the values that were checked, one for each facet of
	// Task.Envelope, so that an applier can compare and set.
	Readings []envelope.Reading
}

// Reading returns the value that was checked for a facet.
func (j Judgement) Reading(kind envelope.Kind, name string) envelope.Reading {
	for i, reading := range j.Readings {
		if facet := j.Task.Envelope[i]; facet.Kind == kind && facet.Name == name {
			return reading
		}
	}
	return envelope.Reading{}
}

// Applier applies a result.
type Applier interface {
	// Apply calls gate, and returns nil at once unless the answer is to proceed.
	// It then writes t.Result, which is exact. Its errors are:
	//   - ErrConflict, if the target refused and is unchanged;
	//   - ErrCutShort, if it does not know whether it wrote;
	//   - one marked with task.Permanent, for a failure that may have written;
	//   - any other, if nothing was written. It is called up to five times in all.
	// With a Store, the plugin holds the targets' locks, and lets a task past the
	// gate once. With none, Apply takes its own lock, and answers a call for a task
	// that it has applied before as it did then. After a failure a person may ask for
	// another try, which Apply can tell by a higher t.Apply.Failures.
	Apply(ctx context.Context, t task.Task, gate Gate) error
}

// ResultHolder is an Applier that can reach some results by itself, such as
// those in a file on its machine. It is called for them even if t.Result is not exact.
type ResultHolder interface {
	HoldsResult(t task.Task) bool
}

// Waker tells the session that asked. MergingWaker is one that needs only a way to send.
type Waker interface {
	// Wake calls gate just before it sends, and sends only if the answer is to
	// proceed. WakeText words the message. It reports sent, acknowledged or skipped.
	Wake(ctx context.Context, t task.Task, gate Gate) (task.Wake, error)
}

// Reporter has a model with no tools answer a brief.
type Reporter interface {
	Report(ctx context.Context, t task.Task, brief string) (string, error)
}

// Notifier tells the human.
type Notifier interface {
	// Channels names the channels that should hear of this task. Each is tried
	// on its own. One named task.Inbox must be quick and harmless to repeat. With
	// a Store, the inbox is the store's, and Notify is not called for it.
	Channels(ctx context.Context, t task.Task) ([]string, error)
	Notify(ctx context.Context, channel string, notice task.Notice) error
}

// Recorder is given each new record of a task. It must be quick, and must
// ignore a revision older than the one it has.
type Recorder interface {
	Record(ctx context.Context, t task.Task) error
}
