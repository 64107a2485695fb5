package rouse

import (
	"context"
	"time"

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
	t, err := c.host.Store.Get(ctx, id)
	if err != nil || !t.MayBeTakenBack() {
		return err
	}
	if err := c.tasks.SignalWithStart(ctx, t, workflows.SignalTurnEnded, workflows.TurnEnd{Failure: why, Pause: pause}); err != nil || t.State != task.Done {
		return err
	}
	// From here the record shows that the task is open, so a workflow that is lost is started again.
	_, err = c.tasks.Await(ctx, id, func(now task.Task) bool { return now.Revision > t.Revision })
	return err
}

// TurnAnswered gives the human, in a notice, what an agent said of a result where nobody could see it.
func (c *Client) TurnAnswered(ctx context.Context, id task.ID, answer string) error {
	t, err := c.tasks.Get(ctx, id)
	if err != nil {
		return err
	}
	return c.tasks.SignalWithStart(ctx, t, workflows.SignalTurnEnded, workflows.TurnEnd{Answer: c.host.Scrubber(id).Report(answer)})
}
