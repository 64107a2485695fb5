package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/plumbing/wait"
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

// pruneSessionsUntil deletes the files of old sessions, until ctx ends.
func (d *Daemon) pruneSessionsUntil(ctx context.Context) {
	for ; ctx.Err() == nil; wait.Sleep(ctx, max(time.Second, min(time.Hour, d.retention()))) {
		err := d.sessions.Prune(time.Now().Add(-d.retention()), func() ([]task.SessionID, error) { return d.sessionsInUse(ctx) })
		if err != nil && ctx.Err() == nil {
			d.Logger.Warn("old sessions were not deleted", "error", err)
		}
	}
}

// sessionsInUse lists the sessions that may yet be woken, or be offered a result.
func (d *Daemon) sessionsInUse(ctx context.Context) ([]task.SessionID, error) {
	inbox, err := d.ledger.List(ctx, task.Filter{Inbox: true})
	var sessions []task.SessionID
	for _, t := range append(inbox, d.machine.OpenTasks()...) {
		if t.State != task.Done || t.AwaitsDecision() || !t.Pushed() {
			sessions = append(sessions, t.Session)
		}
	}
	return sessions, err
}
