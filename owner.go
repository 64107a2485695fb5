package rouse

import (
	"cmp"
	"context"

	"github.com/rouse/rouse/task"
)

// Forget cancels an owner's tasks, and erases their records, inputs, results and workflows, with their sessions
// and any others that are named. A session that another owner's task has stays. It returns how many tasks
// there were, and can be called again after an error. Temporal takes up to a minute to delete a history. It needs a Store.
func (c *Client) Forget(ctx context.Context, owner task.Owner, sessions ...task.SessionID) (int, error) {
	err := task.ValidateName("owner", string(owner))
	for _, session := range sessions {
		err = cmp.Or(err, task.ValidateName("session", string(session)))
	}
	if err != nil {
		return 0, task.Refuse(err)
	}
	return c.tasks.Forget(ctx, owner, sessions)
}

// Watch returns a channel that gets a value after any change to an owner's tasks, their progress or their read
// marks, on any replica. Changes that come together may share one value, so read the tasks again. It needs a Store.
func (c *Client) Watch(owner task.Owner) (changed <-chan struct{}, stop func()) {
	return c.host.Store.WatchOwner(owner)
}
