package activities

import (
	"context"
	"errors"
	"fmt"

	"github.com/rouse/rouse/task"
)

// keepResult notes whether the task's copy of a result is exact. If it is not,
// the exact one goes to the store, and keepResult reports whether it did.
func (h Host) keepResult(ctx context.Context, t task.Task, exit Exit, done *Executed) (kept bool) {
	done.ResultInexact = exit.ResultLeftOut || done.Result != exit.Result
	if done.Result == exit.Result || h.Store == nil || t.AtHome() || len(exit.Result) > task.MaxExactResultBytes {
		return false
	}
	// The result exists nowhere else, and the job is not run again for it.
	return untilStored(ctx, func(ctx context.Context) error { return h.Store.PutResult(ctx, t, []byte(exit.Result)) }) == nil
}

// ExactResult returns what a task's job gave, whole and not masked.
func ExactResult(ctx context.Context, h Host, t task.Task) (string, error) {
	if !t.ResultInexact {
		return t.Result, nil
	}
	if h.Store == nil {
		return "", task.Permanent(fmt.Errorf(
			"its exact result was not kept, as it holds a secret or is not text of up to %d KiB: give the plugin a store, or have the job return a reference", task.MaxResultBytes>>10))
	}
	result, err := h.Store.Result(ctx, t.ID)
	if errors.Is(err, task.ErrNotFound) {
		err = task.Permanent(errors.New("its exact result did not reach the store, as it is too large or was made on another machine: have the job store it, and the apply fetch it"))
	}
	return string(result), err
}
