package daemon

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/session"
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
		return slices.ContainsFunc(d.open.all(), func(t task.Task) bool { return slices.Contains(line, t.Session) && d.isHeld(ctx, t) })
	}
	if !anyHeld() {
		return ""
	}
	waiting, cancel := context.WithTimeout(ctx, midTurnPatience)
	defer cancel()
	go func() {
		defer cancel()
		for activities.Sleep(waiting, midTurnPoll) {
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
	return err == nil && activities.MayBeSent(tried)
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
			open := d.open.all()
			i := slices.IndexFunc(open, func(t task.Task) bool { return slices.Contains(line, t.Session) && wakeToCome(t) })
			if i < 0 {
				return
			}
			if _, err := activities.Await(waiting, d.ledger, open[i].ID, func(t task.Task) bool { return !wakeToCome(t) }); err != nil {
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

// collectAnswers moves what the hooks have seen become of messages from the session's file to their tasks.
func (d *Daemon) collectAnswers(ctx context.Context, id task.SessionID) {
	// The hook that asked may have given up by now, and what it noted still counts.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), temporalTimeout)
	defer cancel()
	state, _ := d.sessions.Get(id)
	for _, message := range state.Ended() {
		var err error
		for taskID := range message.Results {
			t, getErr := d.ledger.Get(ctx, taskID)
			switch {
			// A task that is newer than the message has only the ID of the one that was in it.
			case getErr != nil || !d.sessions.Owns(id, t.Session) || t.CreatedAt.After(message.At):
			case message.State == task.WakeFailed:
				err = errors.Join(err, d.tasks.TurnFailed(ctx, taskID, message.Failure, d.sender.Rules(t).Deadline))
			default:
				err = errors.Join(err, d.tasks.Acknowledge(ctx, taskID))
			}
		}
		if err == nil {
			_, err = d.sessions.Update(id, func(s *session.State) { s.Forget(message) })
		}
		if err != nil {
			d.Logger.Warn("the answer to a wake was not stored", "session", id, "error", err)
		}
	}
}

// resumedAgentSaid passes on the answer of an agent that ran with no window, which nobody has seen.
func (d *Daemon) resumedAgentSaid(id task.ID, answer string) {
	ctx, cancel := context.WithTimeout(context.Background(), temporalTimeout)
	defer cancel()
	if err := d.tasks.TurnAnswered(ctx, id, answer); err != nil {
		d.Logger.Warn("a resumed agent's answer was not passed on", "task", id, "error", err)
	}
}
