package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse/internal/agent/session"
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
