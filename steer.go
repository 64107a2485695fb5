package rouse

import (
	"context"
	"fmt"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/control"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// ErrNothingToDo comes with the task when a request finds nothing to change, as
// a second accept does, or a dismiss that an accept has beaten.
var ErrNothingToDo = control.ErrNothingToDo

// Cancel stops the job, and any apply, wake or report not yet begun. It returns
// once the job has ended. The notice still goes out. An apply that had begun runs
// to its end, which the task then shows.
func (c *Client) Cancel(ctx context.Context, id task.ID) (task.Task, error) {
	return c.tasks.Cancel(ctx, id)
}

// Accept is AcceptSeen for a person who has seen only the first notice that asked for a
// decision. It covers the changes in that notice, whatever anyone has read or tried since.
func (c *Client) Accept(ctx context.Context, id task.ID) (task.Task, error) {
	return c.AcceptSeen(ctx, id, envelope.Acceptance{})
}

// AcceptSeen applies a result that waits for a decision, or whose apply has failed. Pass it the
// Acceptance of the very verdict that the person saw. The task that it returns tells whether
// the result was applied, or is held again because more has changed.
func (c *Client) AcceptSeen(ctx context.Context, id task.ID, seen envelope.Acceptance) (task.Task, error) {
	before, err := c.tasks.Get(ctx, id)
	if err != nil {
		return before, err
	}
	held, err := c.held(ctx, id)
	switch {
	case err != nil:
		return held, err
	case before.Applying() && held.ApplyRan():
		// The apply failed while this call waited, so the caller did not ask for another try.
		return held, ErrNothingToDo
	case gate.WithResultNow(c.host, held).LacksResult():
		return held, task.Refuse(fmt.Errorf("task %s has no result to apply, as its job wrote no $ROUSE_RESULT: dismiss it", id))
	}
	t, err := c.tasks.Steer(ctx, held, workflows.SignalAccept, seen)
	return gate.WithResultNow(c.host, t), err
}

// Dismiss gives up a result that waits for a decision. The result is kept.
func (c *Client) Dismiss(ctx context.Context, id task.ID) (task.Task, error) {
	held, err := c.held(ctx, id)
	if err != nil {
		return held, err
	}
	return c.tasks.Steer(ctx, held, workflows.SignalDismiss, envelope.Acceptance{})
}

// held waits for an apply under way, which may yet leave the result waiting.
func (c *Client) held(ctx context.Context, id task.ID) (task.Task, error) {
	t, err := c.tasks.Await(ctx, id, func(t task.Task) bool { return !t.Applying() })
	if err == nil && !t.AwaitsDecision() {
		err = ErrNothingToDo
	}
	return t, err
}

// Redeliver judges a result again and sends a new notice on every channel. A
// wake that was not acknowledged, and a report that failed, are tried again.
func (c *Client) Redeliver(ctx context.Context, id task.ID) (task.Task, error) {
	before, err := c.tasks.Get(ctx, id)
	if err != nil {
		return before, err
	}
	if before.Verdict == nil {
		return before, task.Refuse(fmt.Errorf("task %s is still %s: its notice will come when it ends", id, before.State))
	}
	handled, err := c.tasks.Update(ctx, before, workflows.SignalRedeliver, envelope.Acceptance{})
	if err != nil {
		return before, err
	}
	return c.tasks.Await(ctx, id, func(t task.Task) bool { return len(t.Notices) >= handled.Task.NewsCount() })
}

// Acknowledge says that the session that asked has the result.
func (c *Client) Acknowledge(ctx context.Context, id task.ID) error {
	t, err := c.tasks.Get(ctx, id)
	if err != nil {
		return err
	}
	return c.tasks.Acknowledge(ctx, t)
}
