package rouse

import (
	"context"
	"time"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// NoRetry is the pause to give TurnFailed for a session that cannot be woken.
const NoRetry time.Duration = -1

// TurnFailed says that a turn which had a task's result has died before the model
// answered, as on a usage limit. However the session got the result, it no longer counts
// as having it. The human is told. If the task asked for a wake, that is sent again after
// pause, and then after longer pauses. It needs a Store.
func (c *Client) TurnFailed(ctx context.Context, id task.ID, why string, pause time.Duration) error {
	if c.host.Store == nil {
		return ErrNoStore
	}
	t, err := c.host.Store.Get(ctx, id)
	if err != nil || !t.MayBeTakenBack() {
		return err
	}
	if err := c.signalTurnEnd(ctx, t, activities.TurnEnd{Failure: why, Pause: pause}); err != nil || t.State != task.Done {
		return err
	}
	// From here the record shows that the task is open, so a workflow that is lost is started again.
	_, err = c.archive.Await(ctx, id, func(now task.Task) bool { return now.Revision > t.Revision })
	return err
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
