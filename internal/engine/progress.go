package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// ChangeJob stores what change makes of a job's state, with the job's result if that is not nil. change may be
// called again with a later state. If it returns an error, nothing is stored.
func ChangeJob(ctx context.Context, s store.Store, t task.Task, result []byte, change func(*store.Job) error) (store.Job, error) {
	for tried := -1; ; {
		job, err := s.Job(ctx, t)
		if err == nil && job.Revision == tried {
			// No later state was in the way.
			err = task.Permanent(fmt.Errorf("%w: %s", task.ErrNotFound, t.ID))
		}
		if err != nil {
			return job, err
		}
		tried = job.Revision
		if err := change(&job); err != nil {
			return job, err
		}
		if stored, err := s.PutJob(ctx, t, job, result); stored || err != nil {
			job.Revision++
			return job, err
		}
	}
}

// progressRest follows each write of progress, so that a job that reports every token costs the store little.
const progressRest = 100 * time.Millisecond

// Paced returns a function that has write called soon. Requests that come while it runs or rests share one more call.
func Paced(ctx context.Context, write func(context.Context)) (request, stop func()) {
	due := make(chan struct{}, 1)
	stop = wait.Background(ctx, func(ctx context.Context) {
		for {
			select {
			case <-ctx.Done():
				return
			case <-due:
			}
			write(ctx)
			wait.Sleep(ctx, progressRest)
		}
	})
	return func() {
		select {
		case due <- struct{}{}:
		default:
		}
	}, stop
}

type progressKey struct{}

// WatchProgress returns a context for an attempt at a host's function, in which SetProgress reaches the store.
func WatchProgress(ctx context.Context, h Host, t task.Task, attempt int) (_ context.Context, stop func()) {
	var value atomic.Pointer[json.RawMessage]
	value.Store(new(json.RawMessage))
	request, stop := Paced(ctx, func(ctx context.Context) {
		// A job does not fail for want of showing its progress.
		_, _ = ChangeJob(ctx, h.Store, t, nil, func(job *store.Job) error {
			job.Progress.Attempt, job.Progress.Value = attempt, *value.Load()
			return nil
		})
	})
	if attempt > 1 {
		request()
	}
	return context.WithValue(ctx, progressKey{}, func(latest json.RawMessage) {
		value.Store(&latest)
		request()
	}), stop
}

// SetProgress shows a value in the task, from inside a host's function.
func SetProgress(ctx context.Context, value json.RawMessage) {
	if set, ok := ctx.Value(progressKey{}).(func(json.RawMessage)); ok {
		set(value)
	}
}
