package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

const (
	expireEvery = time.Hour
	expireBatch = 500
)

// expireUntil deletes what nobody has needed for the host's retention, until ctx ends.
func (c *Tasks) expireUntil(ctx context.Context) {
	for {
		retention, inboxAge := c.host.Retention(), c.host.Limits().InboxAge
		cutoff := time.Now().Add(-retention)
		err := errors.Join(c.expire(ctx, c.host.Store.Expired, cutoff), c.host.Store.Shrink(ctx, cutoff))
		if inboxAge > 0 {
			err, retention = errors.Join(err, c.expire(ctx, c.host.Store.Overdue, time.Now().Add(-inboxAge))), min(retention, inboxAge)
		}
		if err != nil && ctx.Err() == nil {
			c.host.Logger.Warn("old tasks were not deleted", "error", err)
		}
		if !wait.Sleep(ctx, max(time.Second, min(expireEvery, retention))) {
			return
		}
	}
}

// expire passes over a task that cannot be deleted, so that it holds up no other.
func (c *Tasks) expire(ctx context.Context, list func(context.Context, time.Time, int) ([]task.ID, error), cutoff time.Time) error {
	var failure error
	for failed := map[task.ID]bool{}; ctx.Err() == nil; {
		limit := len(failed) + expireBatch
		ids, err := list(ctx, cutoff, limit)
		for _, id := range ids {
			if failed[id] || ctx.Err() != nil {
				continue
			}
			if err := c.expireOne(ctx, id); err != nil {
				failed[id], failure = true, cmp.Or(failure, fmt.Errorf("task %s: %w", id, err))
			}
		}
		if err != nil || len(ids) < limit {
			return errors.Join(failure, err)
		}
	}
	return ctx.Err()
}

// expireOne also erases the workflows of an owner's task. Without the record, Forget could not find them.
func (c *Tasks) expireOne(ctx context.Context, id task.ID) error {
	t, err := c.Get(ctx, id)
	if err == nil && t.Owner != "" {
		err = c.eraseRuns(ctx, t, nil)
	}
	if unless(err, task.ErrNotFound) != nil {
		return err
	}
	return c.delete(ctx, id)
}

// delete removes a task's files first. Once its record is gone, its ID may be another task's.
func (c *Tasks) delete(ctx context.Context, id task.ID) error {
	if files, ok := c.host.Runner.(parts.Forgetter); ok {
		if err := files.Forget(id); err != nil {
			return err
		}
	}
	return c.host.Store.Delete(ctx, id)
}
