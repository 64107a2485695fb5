package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/session"
	"github.com/rouse/rouse/task"
)

func (d *Daemon) changeSession(ctx context.Context, r api.SessionRequest) (api.SessionReply, error) {
	if err := d.validateSessionChange(r); err != nil {
		return api.SessionReply{}, task.Refuse(err)
	}
	if len(r.Set)+len(r.Unset) > 0 {
		if err := d.ledger.ChangeKeys(ctx, r.Session, r.Set, r.Unset); err != nil {
			return api.SessionReply{}, err
		}
	}
	state, err := d.sessions.Get(r.Session)
	if r.Clear || r.Prompt {
		state, err = d.sessions.Update(r.Session, func(s *session.State) {
			if r.Clear {
				s.Cleared = time.Now().UTC()
			}
			if r.Prompt {
				s.Prompted = time.Now().UTC()
			}
		})
	}
	if err != nil {
		return api.SessionReply{}, err
	}
	keys, err := d.ledger.Keys(r.Session)
	return api.SessionReply{Session: r.Session, Keys: keys, Cleared: state.Cleared, Prompted: state.Prompted}, err
}

func (d *Daemon) validateSessionChange(r api.SessionRequest) error {
	all := []error{task.ValidateName("session", string(r.Session))}
	for key, value := range r.Set {
		all = append(all, task.ValidateName("key", key))
		if len(value) > task.MaxValueBytes || !utf8.ValidString(value) {
			all = append(all, fmt.Errorf("the value of %s is not text of up to %d bytes: store a version or a hash", key, task.MaxValueBytes))
		}
	}
	if _, elsewhere := sourceOf(d.configs.LastGood(d.configPath), r.Session); elsewhere && len(r.Set) > 0 {
		all = append(all, fmt.Errorf("the keys of session %s come from an HTTP source in %s, so these would never be read: narrow its `sessions`", r.Session, d.configPath))
	}
	return errors.Join(all...)
}
