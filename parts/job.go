package parts

import (
	"context"
	"io"
	"strings"

	"github.com/rouse/rouse/task"
)

// Function is a job written in Go. The end of what it writes to output becomes
// the tail. ctx ends on a cancel, a time-out, or the worker's stop.
type Function func(ctx context.Context, t task.Task, output io.Writer) (result string, err error)

// TextLog returns a log that is held in memory.
func TextLog(text string) Log { return Log{Content: strings.NewReader(text), Size: int64(len(text))} }

// FleetRunner is a Runner that can send jobs to other machines, and serve theirs.
type FleetRunner interface {
	Runner
	// Key is the public key to which a job for this machine is sealed.
	Key() ([]byte, error)
	// Seal encrypts a task's true command and its named variables to its placement's key.
	Seal(ctx context.Context, t task.Task) ([]byte, error)
	// ReadLog returns up to limit bytes of a job's output from an offset, and the next offset.
	ReadLog(ctx context.Context, job task.ID, offset, limit int64) (data []byte, next int64, err error)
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

// Keeper is a Runner that holds more than a log for each task, such as a watch
// or a saved environment, and gives that up by itself. The Host that it is given has its defaults filled in.
type Keeper interface {
	// Resume is called before the worker on Host.Queue starts.
	Resume(ctx context.Context, host Host) error
	// KeepUp runs for as long as that worker does.
	KeepUp(ctx context.Context, host Host)
	// Recorded is given each record that this process makes. It must be quick.
	Recorded(t task.Task)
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
