package rouse

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// TurnFailed says that the turn which a task's wake began has died before the
// model answered, as on a usage limit. The human is told, and the wake is sent
// again after pause, and then after longer pauses. It needs a Store.
func (c *Client) TurnFailed(ctx context.Context, id task.ID, why string, pause time.Duration) error {
	if c.host.Store == nil {
		return ErrNoStore
	}
	t, err := c.host.Store.Get(ctx, id)
	if err != nil || t.SessionHas || !t.Waking() {
		return err
	}
	// The turn can die before the send has been recorded.
	t, err = c.archive.Await(ctx, id, func(t task.Task) bool { return t.Wake.State != task.WakePending })
	if err != nil || t.Wake.State != task.WakeSent {
		return err
	}
	return errors.Join(activities.Unsend(ctx, c.host.Store, t), c.signalTurnEnd(ctx, t, activities.TurnEnd{Failure: why, Pause: pause}))
}

// TurnAnswered gives the human, in a notice, what an agent said of a result where nobody could see it.
func (c *Client) TurnAnswered(ctx context.Context, id task.ID, answer string) error {
	t, err := c.archive.Get(ctx, id)
	if err != nil {
		return err
	}
	return c.signalTurnEnd(ctx, t, activities.TurnEnd{Answer: activities.CleanReport(c.host, id, answer)})
}

func (c *Client) signalTurnEnd(ctx context.Context, t task.Task, end activities.TurnEnd) error {
	_, err := c.temporal.SignalWithStartWorkflow(ctx, workflowOf(t), string(activities.TurnEnded), end, c.startOptions(t), workflows.Name, t)
	return err
}
