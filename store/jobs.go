package store

import (
	"context"
	"time"

	"github.com/rouse/rouse/task"
)

// Jobs holds how far the jobs that are calls have got, and which of them may run.
type Jobs interface {
	// Job returns the state of a task's job, which is zero until it is first put.
	Job(ctx context.Context, t task.Task) (Job, error)
	// PutJob stores the state that follows job.Revision, together with the job's result if that is
	// not nil. It stores nothing, and reports false, if the store has a later state, or not this very task.
	PutJob(ctx context.Context, t task.Task, job Job, result []byte) (stored bool, err error)

	// AskForSlot puts a job in line, unless it is there already, and reports whether it has a slot.
	// The record that gives the task its outcome takes it out again.
	AskForSlot(ctx context.Context, t task.Task) (granted bool, err error)
	// GrantSlots gives out the slots that are free under these limits, of which 0 is none. Owners take turns,
	// and each one's jobs go in order. It returns the tasks that got one, and any that has left its slot unused since remindBefore.
	GrantSlots(ctx context.Context, inAll, perOwner int, remindBefore time.Time) ([]task.ID, error)
	// WatchSlots returns a channel that gets a value after this process has freed a slot.
	WatchSlots() (freed <-chan struct{}, stop func())
}

// Job is the state of a call. A function uses only Progress.
type Job struct {
	Revision int           `json:"-"`
	Progress task.Progress `json:"-"`
	// AttemptID names the attempt that is under way, or that has ended the job. Storing it is the claim
	// that lets one attempt start, and a report with any other ID is refused.
	AttemptID string `json:"attempt_id,omitempty"`
	// Detached is set once the attempt goes on apart from the request that started it.
	Detached bool `json:"detached,omitempty"`
	// Since is when the job was first tried, AwaySince when the app began to be away, and RetryAt when the next try is due.
	Since     time.Time `json:"since,omitzero"`
	AwaySince time.Time `json:"away_since,omitzero"`
	RetryAt   time.Time `json:"retry_at,omitzero"`
	// Output is the end of what the job has printed.
	Output  string        `json:"output,omitempty"`
	Outcome *task.Outcome `json:"outcome,omitempty"`
	// Stopped is set if Rouse gave the outcome, and so the attempt may still be running.
	Stopped bool `json:"stopped,omitempty"`
}
