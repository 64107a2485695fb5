package engine

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/rouse/rouse/task"
)

// ErrNoResult marks an applier's failure that no second try can mend, since there is no result to apply.
var ErrNoResult = errors.New("there is no result to apply")

type noResultError struct{ error }

func (noResultError) Is(target error) bool { return target == ErrNoResult }

// NoResult returns a permanent ErrNoResult that reads as why.
func NoResult(why string) error { return task.Permanent(noResultError{errors.New(why)}) }

// FailuresOf counts the tries at a task's apply that have failed.
func FailuresOf(t task.Task) int {
	if t.Apply == nil {
		return 0
	}
	return t.Apply.Failures
}

// ExactResult returns what a task's job gave, whole and not masked.
func ExactResult(ctx context.Context, h Host, t task.Task) (string, error) {
	if !t.ResultInexact {
		return t.Result, nil
	}
	result, err := h.Store.Result(ctx, t.ID)
	if errors.Is(err, task.ErrNotFound) {
		err = NoResult("its exact result did not reach the store, as it is too large or was made on another machine: have the job store it, and the apply fetch it")
	}
	return string(result), err
}

type withheldKey struct{}

// WatchWithholding returns a context for a host's function, and a flag that WithholdResult sets.
func WatchWithholding(ctx context.Context) (context.Context, *atomic.Bool) {
	withheld := new(atomic.Bool)
	return context.WithValue(ctx, withheldKey{}, withheld), withheld
}

// WithholdResult asks, from inside a host's function, that only the store gets its result.
func WithholdResult(ctx context.Context) {
	if withheld, ok := ctx.Value(withheldKey{}).(*atomic.Bool); ok {
		withheld.Store(true)
	}
}
