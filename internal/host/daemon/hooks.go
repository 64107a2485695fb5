package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/wake"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/task"
)

const (
	// midTurnPatience is how long a tool's result may be held up for a wake that is due.
	midTurnPatience = time.Second
	midTurnPoll     = 20 * time.Millisecond
)

// heldWakes releases the wakes that a turn holds back, and returns their message.
// They go the way of any other wake, so they merge and count against the budget.
func (d *Daemon) heldWakes(ctx context.Context, id task.SessionID) string {
	line := d.sessions.Lineage(id)
	anyHeld := func() bool {
		return slices.ContainsFunc(d.machine.OpenTasks(), func(t task.Task) bool { return slices.Contains(line, t.Session) && d.isHeld(ctx, t) })
	}
	if !anyHeld() {
		return ""
	}
	waiting, cancel := context.WithTimeout(ctx, midTurnPatience)
	defer cancel()
	go func() {
		defer cancel()
		for wait.Sleep(waiting, midTurnPoll) {
			if !anyHeld() {
				return
			}
		}
	}()
	return d.sender.MidTurn(waiting, id)
}

// isHeld reports whether a task's wake is due, and waits for nothing but its session.
func (d *Daemon) isHeld(ctx context.Context, t task.Task) bool {
	notice, due := t.DueWake()
	if !due || d.isBeingRead(t.ID) {
		return false
	}
	tried, err := d.ledger.Wake(ctx, t.ID, notice.ID)
	return err == nil && wake.MayBeSent(tried)
}

// relay holds a session's background hook for as long as a wake may still come for it.
func (d *Daemon) relay(ctx context.Context, r api.RelayRequest) (api.Text, error) {
	if r.Opened {
		if missed, err := d.wakeOnOpening(ctx, r.Session); missed.Text != "" || err != nil {
			return missed, err
		}
	}
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	line := d.sessions.Lineage(r.Session)
	go func() {
		defer cancel()
		for {
			// The order matters: a lost result's task is open again before the session's file forgets it.
			state, _ := d.sessions.Get(r.Session)
			mayRefresh := d.refresher.MayWake(waiting, r.Session)
			open := d.machine.OpenTasks()
			i := slices.IndexFunc(open, func(t task.Task) bool { return slices.Contains(line, t.Session) && wakeToCome(t) })
			if i < 0 {
				if (state.MayLoseResults() || mayRefresh) && wait.Sleep(waiting, answerPoll) {
					continue
				}
				return
			}
			if _, err := engine.Await(waiting, d.ledger, open[i].ID, func(t task.Task) bool { return !wakeToCome(t) }); err != nil {
				return
			}
		}
	}()
	if text := d.sender.Relay(waiting, r.Session); text != "" {
		return api.Text{Text: text}, nil
	}
	return api.Text{}, ctx.Err()
}

// wakeToCome also holds for a wake that is unanswered, since it is sent again if its turn dies.
func wakeToCome(t task.Task) bool {
	return t.Delivery.Wake && t.State != task.Done && (t.Wake == nil || t.Waking())
}

// resumedAgentSaid passes on the answer of an agent that ran with no window, which nobody has seen.
func (d *Daemon) resumedAgentSaid(id task.ID, answer string) {
	ctx, cancel := context.WithTimeout(context.Background(), temporalTimeout)
	defer cancel()
	if err := d.tasks.TurnAnswered(ctx, id, answer); err != nil {
		d.Logger.Warn("a resumed agent's answer was not passed on", "task", id, "error", err)
	}
}
