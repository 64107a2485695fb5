// Package activities holds the steps of a task, and the interfaces through
// which a host fills them in. Masking and size caps sit here, so every host
// inherits them.
package activities

import (
	"context"
	"io"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// Host is what a worker supplies. Temporal may call any step more than once,
// so every effect must be keyed by the task's or the notice's ID.
//
// An error is tried again with backoff, unless it is marked with task.Permanent.
type Host struct {
	// Notifier tells the human. It is the only part that is required.
	Notifier Notifier
	// KeepsReceipts says that Notifier sends a notice to a channel only once: a
	// send outlives its ctx, and a later call joins it or finds it done. A task's
	// last notice then goes out without a round trip to the server.
	KeepsReceipts bool
	// Runner runs commands. Without one, a command ends as not started.
	Runner Runner
	// Queue is a task queue that only this machine polls, with this plugin. A
	// command is pinned to it, so that no retry starts it elsewhere. A lone
	// worker gives its own queue. Required with a Runner.
	Queue string
	// Functions are the jobs written in Go, by name.
	Functions map[string]Function
	// Scheduler holds a job until its turn. Without one, Spec.After is refused.
	Scheduler Scheduler
	// Admit may complete or refuse the spec of a task that was started with no
	// baseline, as by another SDK. Only the ID has been checked yet. Optional.
	Admit func(ctx context.Context, t task.Task) (task.Spec, error)
	// Sources read the facets. A task that declares a kind with no source is
	// refused; an implied facet with no source is left out.
	Sources map[envelope.Kind]Source
	// Classifier may overrule advisory changes. Default: they stand.
	Classifier Classifier
	// Applier applies results. Without one, Delivery.Apply is refused.
	Applier Applier
	// Waker and Reporter serve Delivery.Wake and Delivery.Report. Without them
	// those fail, and a notice says so.
	Waker    Waker
	Reporter Reporter
	// Recorder keeps a copy of each task outside Temporal. Optional.
	Recorder Recorder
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
	// Logs hold the output. The tail shows the end of each, in order.
	Logs   []Log
	Result string
}

// Log is one stream of a job's output.
type Log struct {
	// Heading introduces a log other than the job's own output.
	Heading string
	// Content is closed after reading, if it is an io.Closer.
	Content io.ReaderAt
	Size    int64
}

// Moment says why a facet is being read.
type Moment int

// The moments at which a facet is read.
const (
	AtDispatch Moment = iota // the baseline
	AtDelivery               // before a notice or a wake; speed matters
	AtApply                  // inside the applier's lock; trust no cache
)

// Query asks for one facet of one task.
type Query struct {
	Task   task.Task
	Facet  envelope.Facet
	Moment Moment
}

// Source reads one kind of facet. An error gives advisory; at dispatch,
// task.Refuse refuses the task and task.ErrAbsent leaves the facet out.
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
	// Apply takes its lock or opens its transaction, and then:
	//   - if an earlier call for this task got past the gate, repeats that call's
	//     answer, or gives ErrCutShort if there was none;
	//   - calls gate, and returns nil at once unless the answer is to proceed;
	//   - applies, giving ErrConflict if the target refused and is unchanged.
	// Any other error is a failed apply, and is not tried again.
	Apply(ctx context.Context, t task.Task, gate Gate) error
}

// Waker tells the session that asked.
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
	// on its own. One named task.Inbox must be quick and harmless to repeat.
	Channels(ctx context.Context, t task.Task) ([]string, error)
	Notify(ctx context.Context, channel string, notice task.Notice) error
}

// Recorder keeps the latest revision of each task. It must be quick, and must
// ignore a revision older than the one it has.
type Recorder interface {
	Record(ctx context.Context, t task.Task) error
}
