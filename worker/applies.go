package main

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"

	"github.com/rouse/rouse/activities"
)

const applyPoll = 10 * time.Millisecond

// applies keeps a stop from cutting an apply in half. Every other step can be
// repeated by the next worker, and an apply cannot.
type applies struct {
	interceptor.WorkerInterceptorBase

	mu      sync.Mutex
	running int
	closed  bool
}

// finish returns once no apply runs, and lets no other begin. Until then the
// worker goes on as usual. If ctx ends first, nothing has changed.
func (a *applies) finish(ctx context.Context) error {
	for !a.closeIfIdle() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(applyPoll):
		}
	}
	return nil
}

func (a *applies) closeIfIdle() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closed = a.running == 0
	return a.closed
}

func (a *applies) begin() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.closed {
		a.running++
	}
	return !a.closed
}

func (a *applies) end() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running--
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
	if !c.applies.begin() {
		// Temporal hands the step to the next worker.
		<-ctx.Done()
		return nil, ctx.Err()
	}
	defer c.applies.end()
	return c.Next.ExecuteActivity(ctx, in)
}
