package main

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/plumbing/wait"
)

const applyPoll = 10 * time.Millisecond

// applies keeps a stop from cutting an apply in half. Every other step can be
// repeated by the next worker, and an apply cannot.
type applies struct {
	interceptor.WorkerInterceptorBase

	// Each apply holds a read lock of running. finish takes the write lock, and keeps it.
	running sync.RWMutex
	closed  atomic.Bool
}

// finish returns once no apply runs, and lets no other begin. Until then the
// worker goes on as usual. If ctx ends first, nothing has changed.
func (a *applies) finish(ctx context.Context) error {
	return wait.Until(ctx, applyPoll, func() bool {
		// Lock would keep new applies from beginning while it waited.
		if a.running.TryLock() {
			a.closed.Store(true)
		}
		return a.closed.Load()
	})
}

// InterceptActivity implements interceptor.WorkerInterceptor.
func (a *applies) InterceptActivity(ctx context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	if activity.GetInfo(ctx).ActivityType.Name != activities.Apply {
		return next
	}
	return &countedApply{ActivityInboundInterceptorBase: interceptor.ActivityInboundInterceptorBase{Next: next}, applies: a}
}

type countedApply struct {
	interceptor.ActivityInboundInterceptorBase
	applies *applies
}

// ExecuteActivity implements interceptor.ActivityInboundInterceptor.
func (c *countedApply) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	if !c.applies.running.TryRLock() {
		// Temporal hands the step to the next worker.
		<-ctx.Done()
		return nil, ctx.Err()
	}
	defer c.applies.running.RUnlock()
	return c.Next.ExecuteActivity(ctx, in)
}
