package daemon

import (
	"context"
	"time"

	"github.com/rouse/rouse/internal/supervisor"
	"github.com/rouse/rouse/task"
)

const (
	sweepPause = 3 * time.Second
	// sweepPace keeps a sweep over many tasks from crowding out their notices.
	sweepPace = 5 * time.Millisecond
	// settleTime is how long a new task is left to start by itself.
	settleTime = 5 * time.Second
)

// sweep finds the open tasks that would otherwise never end. It is no second
// engine: it only starts or signals workflows.
func (d *Daemon) sweep(ctx context.Context) {
	for {
		open := d.records.open()
		// Jobs that have ended come first: their notices are due.
		for _, check := range []func(context.Context, task.Task) bool{d.reattachOrphan, d.recoverWorkflow} {
			for _, t := range open {
				if d.sweepOne(ctx, t.ID, check) && !sleep(ctx, sweepPace) {
					return
				}
			}
		}
		if !sleep(ctx, sweepPause) {
			return
		}
	}
}

// sweepOne reports whether the check called Temporal.
func (d *Daemon) sweepOne(ctx context.Context, id task.ID, check func(context.Context, task.Task) bool) bool {
	t, open := d.records.ifOpen(id)
	if !open || (t.CreatedAt.After(d.started) && time.Since(t.CreatedAt) < settleTime) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, signalTimeout)
	defer cancel()
	return check(ctx, t)
}

// reattachOrphan signals a task that waits on a worker that has died: for its
// turn, or for a job that has no supervisor any more.
func (d *Daemon) reattachOrphan(ctx context.Context, t task.Task) bool {
	switch {
	case t.State == task.Queued && t.Waits && t.On == "" && !d.turns.attends(t.ID):
	case t.State == task.Running && t.On == "" && t.Call == nil && !d.runner.attached.held(t.ID) && !supervisor.Watched(d.Home.Task(t.ID)):
	default:
		return false
	}
	d.logSweep(ctx, t, d.tasks.Reattach(ctx, t.ID))
	return true
}

func (d *Daemon) recoverWorkflow(ctx context.Context, t task.Task) bool {
	recovered, err := d.tasks.Recover(ctx, t.ID)
	d.logSweep(ctx, t, err)
	if recovered {
		d.Logger.Info("a workflow was started again from its record", "task", t.ID)
	}
	if t.Wake != nil && t.Wake.State == task.WakeSent && !t.Wake.Deadline.IsZero() {
		// An acknowledgement may have come while the worker was down.
		d.courier.Reconcile(t.Session)
		if has, _ := d.ledger.SessionHas(t.ID); has {
			d.sessionHas(t.ID)
		}
	}
	return true
}

func (d *Daemon) logSweep(ctx context.Context, t task.Task, err error) {
	if err != nil && ctx.Err() != context.Canceled {
		d.Logger.Warn("the sweep could not check a task", "task", t.ID, "error", err)
	}
}

// sleep reports whether it slept to the end.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
