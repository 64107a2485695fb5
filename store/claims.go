package store

import (
	"context"
	"errors"

	"github.com/rouse/rouse/task"
)

// Claims keeps applies apart, and makes each begin at most once. A claim is the
// durable note, written before an apply, that it has begun.
type Claims interface {
	// Lock waits for the lock with this name. A process that dies frees its locks.
	Lock(ctx context.Context, name string) (unlock func(), err error)
	// Target returns what is known of a target. That of an unknown one has only its name.
	Target(ctx context.Context, name string) (Target, error)
	// Claim returns a task's claim, which is zero if its apply has not begun.
	Claim(ctx context.Context, t task.Task) (Claim, error)
	// BeginApply makes the claim, with the state pending. It gives ErrNotClaimed
	// if there is one already, if the task's record does not call for an apply,
	// or if a target is no longer at the version given.
	BeginApply(ctx context.Context, t task.Task, targets []Target) error
	// EndApply notes how the apply ended, which counts as a write to its targets.
	// The zero claim takes back an apply that wrote nothing.
	EndApply(ctx context.Context, t task.Task, end Claim) error
}

// ErrNotClaimed says that an apply may not begin as things stand.
var ErrNotClaimed = errors.New("the task or its target changed just before the apply")

// Claim is how far an apply got. The state pending means that it began, and has not ended.
type Claim struct {
	State  task.ApplyState
	Detail string
}

// Target is something that applies write to.
type Target struct {
	Name string
	// Version moves whenever an apply begins, ends or is taken back.
	Version int64
	// Writer is the last task whose apply ended, and WrittenAt the version then.
	Writer    task.ID
	WrittenAt int64
	// Writing is the task whose apply has begun and not ended.
	Writing task.ID
}
