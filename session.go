package rouse

import (
	"context"
	"slices"
	"time"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// SetKeys sets a session's keys, which Contract.Depends and Contract.Requires name. It needs a Store.
func (c *Client) SetKeys(ctx context.Context, session task.SessionID, keys map[string]string) error {
	return c.ChangeSession(ctx, session, store.SessionChange{Set: keys})
}

// ChangeSession sets and unsets a session's keys, or notes a prompt or a cleared
// conversation. A held result that this overtakes stops waiting. It needs a Store.
func (c *Client) ChangeSession(ctx context.Context, session task.SessionID, change store.SessionChange) error {
	if c.host.Store == nil {
		return ErrNoStore
	}
	for _, err := range []error{task.ValidateName("session", string(session)), change.Validate()} {
		if err != nil {
			return task.Refuse(err)
		}
	}
	if err := c.host.Store.ChangeSession(ctx, session, change); err != nil || len(change.Set)+len(change.Unset) == 0 {
		return err
	}
	changed := func(key string) bool {
		_, set := change.Set[key]
		return set || slices.Contains(change.Unset, key)
	}
	// The change is made. If this fails, the next reading finds the same.
	held, _ := c.host.Store.List(ctx, task.Filter{Session: session, Waiting: true})
	for _, t := range held {
		if slices.ContainsFunc(t.Contract.Requires, changed) {
			c.reread(ctx, t, time.Now())
		}
	}
	return nil
}
