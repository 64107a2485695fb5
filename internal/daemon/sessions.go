package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse/internal/session"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// collectTimes moves a prompt or a /clear that a hook has noted from the session's file to the ledger.
func (d *Daemon) collectTimes(ctx context.Context, id task.SessionID) error {
	state, err := d.sessions.Get(id)
	if err != nil || (state.Cleared.IsZero() && state.Prompted.IsZero()) {
		return err
	}
	_, fileErr := d.sessions.Update(id, func(s *session.State) {
		if err = d.ledger.ChangeSession(ctx, id, store.SessionChange{Session: store.Session{Cleared: s.Cleared, Prompted: s.Prompted}}); err == nil {
			s.Cleared, s.Prompted = time.Time{}, time.Time{}
		}
	})
	return errors.Join(err, fileErr)
}

// collectAcknowledgements does the same for the messages that the hook has seen arrive.
func (d *Daemon) collectAcknowledgements(ctx context.Context, id task.SessionID) {
	// The hook that asked may have given up by now, and what it noted still counts.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), temporalTimeout)
	defer cancel()
	state, _ := d.sessions.Get(id)
	for _, message := range state.Arrived() {
		var err error
		for taskID := range message.Results {
			// A task that is newer than the message has only the ID of the one that was in it.
			if t, getErr := d.ledger.Get(ctx, taskID); getErr == nil && t.Session == id && !t.CreatedAt.After(message.At) {
				err = errors.Join(err, d.tasks.Acknowledge(ctx, taskID))
			}
		}
		if err == nil {
			_, err = d.sessions.Update(id, func(s *session.State) { s.Forget(message) })
		}
		if err != nil {
			d.Logger.Warn("an acknowledgement was not stored", "session", id, "error", err)
		}
	}
}
