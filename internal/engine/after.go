package engine

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// afterOthers is the scheduler that a store gives a host. A job may start once the
// tasks in its Spec.After have succeeded, and the host's own scheduler, if any, agrees.
type afterOthers struct {
	store store.Store
	then  parts.Scheduler
}

func (a afterOthers) AwaitTurn(ctx context.Context, t task.Task) error {
	// All are watched at once, so that any failure ends the wait.
	group, waiting := errgroup.WithContext(ctx)
	for _, id := range t.After {
		group.Go(func() error { return a.awaitSuccess(waiting, t.Owner, id) })
	}
	if err := group.Wait(); err != nil || a.then == nil {
		return err
	}
	return a.then.AwaitTurn(ctx, t)
}

func (a afterOthers) awaitSuccess(ctx context.Context, owner task.Owner, id task.ID) error {
	before, err := Await(ctx, a.store, id, func(t task.Task) bool { return t.Settled() || t.Owner != owner })
	switch {
	// An owner must not learn that another's task exists, or how it ended.
	case errors.Is(err, task.ErrNotFound), err == nil && before.Owner != owner:
		return task.Permanent(fmt.Errorf("it was to run after task %s, which is not known", id))
	case err == nil && before.Outcome.Kind != task.Succeeded:
		return task.Permanent(fmt.Errorf("it was to run after task %s, which did not succeed: %s", id, before.Outcome))
	}
	return err
}
