// Package parts states what a host supplies, and what each part must do. Package rouse has the same names.
package parts

import (
	"context"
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
	// Namespace is the connection's, for a converter that uses the serialization context, and to erase workflows. Default: "default".
	Namespace string
	// HeartbeatRate is how many heartbeats a second this worker's functions share. Each beats
	// at most every 2 s, and at least three times in its Call.Heartbeat. Default: 50.
	HeartbeatRate int
	// Retention says how long the Store keeps a task that has been read. Default: 30 days.
	// With no Store, it says how long a Keeper keeps a task's files. Default: for good.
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
	// AppRunner runs the jobs that Call.Job names, on any worker. It needs a Store. adapters.WithApp sets it.
	AppRunner Runner
	// Limits are asked for each time that they are used. They need a Store. Default: none.
	Limits func() Limits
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

// Limits keep one owner from taking what others need. They hold for all the workers of a store together. Zero is no limit.
type Limits struct {
	// Jobs is the most calls that run at once, and JobsPerOwner the most of one owner's. The rest are queued, and owners take turns.
	Jobs, JobsPerOwner int
	// OpenPerOwner is how many open tasks an owner may have before another is refused with task.ErrTooMany.
	OpenPerOwner int
	// InboxAge is how long an owner's result may stay unread or held. The task is then deleted.
	InboxAge time.Duration
}

// Scheduler decides when a job may start.
type Scheduler interface {
	// AwaitTurn returns when the task's job may start. A permanent error ends it as not started.
	AwaitTurn(ctx context.Context, t task.Task) error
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

// ErrIDTaken is Host.Admit's answer for an ID that another task has. The refused
// task then gets an ID of its own, so that its notice is not taken for a repeat.
var ErrIDTaken = store.ErrExists
