package control

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/task"
)

const (
	// recoveryPause comes between two looks at the open tasks.
	recoveryPause = 3 * time.Second
	// leftAlone is how long after its last record a task is taken to be healthy.
	leftAlone = 3 * time.Second
	// checksPerLook bounds what one look asks of Temporal, however many jobs run.
	checksPerLook = 20
	// recoveryRest is how many times as long as a check took is left before the
	// next. Recovery so gives way to a burst, which makes each check slow.
	recoveryRest = 10
	checkTimeout = 10 * time.Second
)

// KeepUp recovers, starts and expires the tasks of the queue until ctx ends. Every replica may run it.
func (c *Tasks) KeepUp(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { c.recoverUntil(ctx) })
	loops.Go(func() { c.findCutOffUntil(ctx) })
	loops.Go(func() { c.expireUntil(ctx) })
	loops.Go(func() { c.passSlotsOnUntil(ctx) })
	loops.Wait()
}

// recoverUntil finds the open tasks whose workflow is gone or stuck, until ctx
// ends. It is no second engine: it only starts workflows.
func (c *Tasks) recoverUntil(ctx context.Context) {
	var checked checkTimes
	for since := time.Now(); ctx.Err() == nil; since = time.Now().Add(-leftAlone) {
		idle, err := c.host.Store.Idle(ctx, c.queue, since)
		due, unchecked := checked.next(idle)
		for _, id := range due {
			err, checked[id] = cmp.Or(c.check(ctx, id), err), time.Now()
		}
		if err != nil && ctx.Err() == nil {
			c.host.Logger.Warn("recovery could not check a task", "error", err)
		}
		if err != nil || !unchecked {
			wait.Sleep(ctx, recoveryPause)
		}
	}
}

func (c *Tasks) check(ctx context.Context, id task.ID) error {
	began := time.Now()
	checking, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	recovered, err := c.Recover(checking, id)
	if recovered {
		c.host.Logger.Info("a workflow was started again from its record", "task", id)
	} else {
		wait.Sleep(ctx, min(recoveryRest*time.Since(began), time.Second))
	}
	return unless(err, task.ErrNotFound)
}

// checkTimes holds when each idle task was last checked.
type checkTimes map[task.ID]time.Time

// next picks the tasks for one look, from the idle ones, oldest first. Those that were never checked come
// first, the newest at their head, since a start that failed is the likeliest trouble. The rest take
// turns. It reports whether any that were never checked are left over.
func (c *checkTimes) next(idle []task.ID) (due []task.ID, unchecked bool) {
	times := make(checkTimes, len(idle))
	for _, id := range idle {
		times[id] = (*c)[id]
	}
	*c = times
	slices.Reverse(idle)
	slices.SortStableFunc(idle, func(a, b task.ID) int { return times[a].Compare(times[b]) })
	if len(idle) <= checksPerLook {
		return idle, false
	}
	return idle[:checksPerLook], times[idle[checksPerLook]].IsZero()
}
