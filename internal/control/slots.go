package control

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// slotReminder is how long a slot may go unused before its task is signalled again, as the first signal may have been lost.
const slotReminder = 10 * time.Second

// AskForSlot puts a task's job in line, and reports whether it may start now. If not, SignalSlot follows.
func (s *Steps) AskForSlot(ctx context.Context, t task.Task) (bool, error) {
	defer engine.Heartbeat(ctx)()
	granted, err := s.host.Store.AskForSlot(ctx, t)
	if err == nil && !granted {
		granted, err = s.tasks(ctx).grantSlots(ctx, t.ID)
	}
	return granted, s.host.Scrubber(t.ID).Failure(err)
}

// passSlotsOnUntil gives a slot out as soon as a job here has freed it. Between those times it
// looks now and then, for a limit that was raised, or a replica that died before it could pass one on.
func (c *Tasks) passSlotsOnUntil(ctx context.Context) {
	freed, stop := c.host.Store.WatchSlots()
	defer stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-freed:
		case <-time.After(recoveryPause):
		}
		if _, err := c.grantSlots(ctx, ""); err != nil && ctx.Err() == nil {
			c.host.Logger.Warn("queued jobs were not started", "error", err)
		}
	}
}

// grantSlots signals each task that gets a slot, but for the one that is asking. It reports whether that got one.
func (c *Tasks) grantSlots(ctx context.Context, asking task.ID) (granted bool, err error) {
	limits := c.host.Limits()
	ids, err := c.host.Store.GrantSlots(ctx, limits.Jobs, limits.JobsPerOwner, time.Now().Add(-slotReminder))
	for _, id := range ids {
		if id == asking {
			granted = true
		} else if t, getErr := c.Get(ctx, id); getErr == nil {
			err = errors.Join(err, c.SignalIfOpen(ctx, t, workflows.SignalSlot))
		}
	}
	return granted, err
}
