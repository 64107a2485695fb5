package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/plumbing/wait"
)

// ErrTooSlow is the answer for a host's function that is still running when its time is up.
var ErrTooSlow = errors.New("it did not answer in time")

// InTime starts a host's function, and returns a function that awaits it. Code
// that ignores ctx, or panics, must not hold back a notice.
func InTime[T any](ctx context.Context, call func() (T, error)) func() (T, error) {
	var value, none T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("it panicked: %v", cause)
			}
		}()
		value, err = call()
	}()
	return func() (T, error) {
		select {
		case <-done:
		case <-ctx.Done():
		}
		// Look again: when both are ready, the first select picks at random.
		select {
		case <-done:
			if err != nil && ctx.Err() != nil {
				return none, ErrTooSlow
			}
			return value, err
		default:
			return none, ErrTooSlow
		}
	}
}

// storePatience is long enough for a database to restart or fail over.
const storePatience = 5 * time.Minute

// UntilStored repeats a call to the store, mostly a write that notes something that has already happened.
// Temporal's retry cannot serve here, since it would repeat the whole step.
func UntilStored(ctx context.Context, write func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storePatience)
	defer cancel()
	for {
		err := write(ctx)
		if err == nil || IsFinal(err) || !wait.Sleep(ctx, time.Second) {
			return err
		}
	}
}
