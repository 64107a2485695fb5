package rouse

import (
	"context"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// SetKeys sets a session's keys, which Contract.Depends and Contract.Requires name. It needs a Store.
func (c *Client) SetKeys(ctx context.Context, session task.SessionID, keys map[string]string) error {
	return c.ChangeSession(ctx, session, store.SessionChange{Set: keys})
}

// ChangeSession sets and unsets a session's keys, or notes a prompt or a cleared
// conversation. It needs a Store.
func (c *Client) ChangeSession(ctx context.Context, session task.SessionID, change store.SessionChange) error {
	for _, err := range []error{task.ValidateName("session", string(session)), change.Validate()} {
		if err != nil {
			return task.Refuse(err)
		}
	}
	return c.host.Store.ChangeSession(ctx, session, change)
}
