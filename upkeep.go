package rouse

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
)

const (
	// recoveryPause comes between two looks at the open tasks.
	recoveryPause = 3 * time.Second
	// leftAlone is how long after its last record a task is taken to be healthy.
	leftAlone = 3 * time.Second
	// recoveryRest is how many times as long as a check took is left before the
	// next. Recovery so gives way to a burst, which makes each check slow.
	recoveryRest = 10
	checkTimeout = 10 * time.Second

	// DefaultRetention is how long a Store keeps a task that has been read.
	DefaultRetention = 30 * 24 * time.Hour
	expireEvery      = time.Hour
	expireBatch      = 500
)

// recoverUntil finds the open tasks whose workflow is gone or stuck, until ctx
// ends. It is no second engine: it only starts workflows. Every replica may run it.
func (c *Client) recoverUntil(ctx context.Context) {
	log := engine.Logger(c.host)
	for since := time.Now(); ctx.Err() == nil; since = time.Now().Add(-leftAlone) {
		ids, err := c.host.Store.Idle(ctx, c.options.TaskQueue, since)
		for _, id := range ids {
			began := time.Now()
			checking, cancel := context.WithTimeout(ctx, checkTimeout)
			recovered, checkErr := c.Recover(checking, id)
			cancel()
			if checkErr != nil && !errors.Is(checkErr, task.ErrNotFound) {
				err = checkErr
			}
			if recovered {
				log.Info("a workflow was started again from its record", "task", id)
			} else if !engine.Sleep(ctx, min(recoveryRest*time.Since(began), time.Second)) {
				return
			}
		}
		if err != nil && ctx.Err() == nil {
			log.Warn("recovery could not check a task", "error", err)
		}
		engine.Sleep(ctx, recoveryPause)
	}
}

// expireUntil deletes what nobody has needed for the host's retention, until ctx ends.
func (c *Client) expireUntil(ctx context.Context) {
	for {
		retention := DefaultRetention
		if c.host.Retention != nil {
			retention = c.host.Retention()
		}
		if err := c.expire(ctx, time.Now().Add(-retention)); err != nil && ctx.Err() == nil {
			engine.Logger(c.host).Warn("old tasks were not deleted", "error", err)
		}
		if !engine.Sleep(ctx, max(time.Second, min(expireEvery, retention))) {
			return
		}
	}
}

func (c *Client) expire(ctx context.Context, cutoff time.Time) error {
	for {
		ids, err := c.host.Store.Expired(ctx, cutoff, expireBatch)
		for _, id := range ids {
			if err = errors.Join(err, c.forget(ctx, id)); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		if err != nil || len(ids) < expireBatch {
			return errors.Join(err, c.host.Store.Shrink(ctx, cutoff))
		}
	}
}

// forget deletes a task's files first. Once its record is gone, its ID may be another task's.
func (c *Client) forget(ctx context.Context, id task.ID) error {
	if files, ok := c.host.Runner.(Forgetter); ok {
		if err := files.Forget(id); err != nil {
			return err
		}
	}
	return c.host.Store.Delete(ctx, id)
}
