package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/session"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

func (d *Daemon) changeSession(ctx context.Context, r api.SessionRequest) (api.SessionReply, error) {
	if err := task.ValidateName("session", string(r.Session)); err != nil {
		return api.SessionReply{}, task.Refuse(err)
	}
	if _, elsewhere := sourceOf(d.configs.LastGood(d.configPath), r.Session); elsewhere && len(r.Set) > 0 {
		return api.SessionReply{}, task.Refuse(fmt.Errorf(
			"the keys of session %s come from an HTTP source in %s, so these would never be read: narrow its `sessions`", r.Session, d.configPath))
	}
	change := store.SessionChange{Set: r.Set, Unset: r.Unset}
	if r.Clear {
		change.Cleared = time.Now()
	}
	if r.Prompt {
		change.Prompted = time.Now()
	}
	err := d.collectTimes(ctx, r.Session)
	if err == nil && (r.Clear || r.Prompt || len(r.Set)+len(r.Unset) > 0) {
		err = d.tasks.ChangeSession(ctx, r.Session, change)
	}
	if err != nil {
		return api.SessionReply{}, err
	}
	times, timesErr := d.ledger.Session(ctx, r.Session)
	keys, err := d.ledger.Keys(ctx, r.Session)
	return api.SessionReply{Session: r.Session, Keys: keys, Cleared: times.Cleared, Prompted: times.Prompted}, errors.Join(err, timesErr)
}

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
