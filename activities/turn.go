package activities

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
)

// AwaitTurn returns when the job may start: the tasks that it comes after have succeeded, and the host's scheduler agrees.
func (s *Steps) AwaitTurn(ctx context.Context, t task.Task) error {
	defer engine.Heartbeat(ctx)()
	var err error
	if s.host.Store != nil {
		// All are watched at once, so that any failure ends the wait.
		group, waiting := errgroup.WithContext(ctx)
		for _, id := range t.After {
			group.Go(func() error { return s.awaitSuccess(waiting, t.Owner, id) })
		}
		err = group.Wait()
	}
	if err == nil && s.host.Scheduler != nil {
		err = s.host.Scheduler.AwaitTurn(ctx, t)
	}
	return s.host.Scrubber(t.ID).Failure(err)
}

func (s *Steps) awaitSuccess(ctx context.Context, owner task.Owner, id task.ID) error {
	before, err := engine.Await(ctx, s.host.Store, id, func(t task.Task) bool { return t.Settled() || t.Owner != owner })
	switch {
	// An owner must not learn that another's task exists, or how it ended.
	case errors.Is(err, task.ErrNotFound), err == nil && before.Owner != owner:
		return task.Permanent(fmt.Errorf("it was to run after task %s, which is not known", id))
	case err == nil && before.Outcome.Kind != task.Succeeded:
		return task.Permanent(fmt.Errorf("it was to run after task %s, which did not succeed: %s", id, before.Outcome))
	}
	return err
}
