package daemon

import (
	"context"
	"time"

	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

const (
	// startsAtOnce keeps a burst of dispatches from crowding out the notices of earlier ones.
	startsAtOnce = 4
	// clusterAnswer is how long `run` waits to hear that a cluster has the task.
	clusterAnswer = 3 * time.Second
	// temporalTimeout bounds a call to Temporal that nobody waits for.
	temporalTimeout = 10 * time.Second
)

// start begins the workflow of a task that the ledger has, and reports false if
// a cluster does not answer. The plugin's recovery makes up for a start that
// fails, so nobody waits for the embedded server, which is up for as long as we are.
func (d *Daemon) start(t task.Task) bool {
	started := make(chan bool, 1)
	go func() {
		d.starting <- struct{}{}
		defer func() { <-d.starting }()
		if now, open := d.machine.OpenTask(t.ID); !open || now.Revision > 0 {
			started <- true
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), temporalTimeout)
		defer cancel()
		err := d.control.Start(ctx, t)
		if started <- err == nil; err != nil {
			d.Logger.Warn("a workflow did not start", "task", t.ID, "error", err)
		}
	}()
	if d.Address == Embedded {
		return true
	}
	select {
	case ok := <-started:
		return ok
	case <-time.After(clusterAnswer):
		return false
	}
}

// takeOver picks up, once, from the worker before this one. Temporal would do
// the same by itself, but only after a heartbeat time-out.
func (d *Daemon) takeOver(ctx context.Context, inherited []task.Task) {
	for _, t := range inherited {
		if t.Waking() {
			d.collectAnswers(ctx, t.Session)
		}
		waitsItsTurn := t.State == task.Queued && t.Waits
		hasEnded := t.State == task.Running && t.RunsHere() && !supervisor.Watched(d.Home.Task(t.ID)) && !d.machine.IsAttached(t.ID)
		// A run of release 0.1 hands over to a new one at its next workflow task. That would lose a call that is under way.
		handsOver := t.Run == "" && t.Revision > 0 && (t.Call == nil || t.Outcome != nil)
		isInApp := t.State == task.Running && t.AtApp()
		if !waitsItsTurn && !hasEnded && !handsOver && !isInApp {
			continue
		}
		signalling, cancel := context.WithTimeout(ctx, temporalTimeout)
		if err := d.control.SignalIfOpen(signalling, t, workflows.SignalReattach); err != nil && ctx.Err() == nil {
			d.Logger.Warn("a task was not reattached", "task", t.ID, "error", err)
		}
		cancel()
	}
}
