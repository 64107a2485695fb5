// Package wait has the ways to let time pass that end with a context.
package wait

import (
	"context"
	"sync"
	"time"
)

// Sleep reports whether it slept to the end.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// Until asks at once, and again after each pause. Its only error is the context's.
func Until(ctx context.Context, pause time.Duration, holds func() bool) error {
	for !holds() {
		if !Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
	return nil
}

// Background runs work beside the caller. stop ends the work's context, and returns once the work has.
func Background(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}
