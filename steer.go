package rouse

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// ErrNothingToDo comes with the task when a request finds nothing to change,
// as a second accept does.
var ErrNothingToDo = errors.New("nothing to do")

// Cancel stops the job, and any apply, wake or report not yet begun. It returns
// once the job has ended. The notice still goes out.
func (c *Client) Cancel(ctx context.Context, id task.ID) (task.Task, error) {
	t, err := c.Get(ctx, id)
	if err != nil {
		return t, err
	}
	waking := t.Wake != nil && (t.Wake.State == task.WakePending || !t.Wake.Deadline.IsZero())
	if t.Settled() && !waking && (t.Report == nil || t.Report.State != task.ReportPending) {
		return t, ErrNothingToDo
	}
	send := func(t task.Task) error { return c.signal(ctx, t, workflows.SignalCancel, nil) }
	if t, err = c.insist(ctx, t, send, func(t task.Task) bool { return t.Interrupted != "" }); err != nil {
		return t, err
	}
	return c.Wait(ctx, id)
}

// Accept applies a result that waits for a decision. It overrides the reasons
// that the person was shown and no others; with none given, those of the last
// notice. The task that it returns tells whether the result was applied, or is
// held again for new reasons.
func (c *Client) Accept(ctx context.Context, id task.ID, shown ...string) (task.Task, error) {
	return c.decide(ctx, id, func(held task.Task) error {
		if len(shown) == 0 {
			shown = held.Apply.HeldFor
		}
		return c.signal(ctx, held, workflows.SignalAccept, workflows.Acceptance{Reasons: shown})
	})
}

// Dismiss gives up a result that waits for a decision. The result is kept.
func (c *Client) Dismiss(ctx context.Context, id task.ID) (task.Task, error) {
	return c.decide(ctx, id, func(held task.Task) error { return c.signal(ctx, held, workflows.SignalDismiss, nil) })
}

func (c *Client) decide(ctx context.Context, id task.ID, send func(held task.Task) error) (task.Task, error) {
	before, err := c.Get(ctx, id)
	if err == nil && before.Applying() {
		before, err = c.Wait(ctx, id)
	}
	if err != nil {
		return before, err
	}
	if !before.AwaitsDecision() {
		return before, ErrNothingToDo
	}
	taken := func(t task.Task) bool { return !t.AwaitsDecision() || t.Apply.Decisions > before.Apply.Decisions }
	if t, err := c.insist(ctx, before, send, taken); err != nil {
		return t, err
	}
	return c.Wait(ctx, id)
}

// resendAfter is how long a signal may go without effect before it is sent again.
const resendAfter = 10 * time.Second

// insist sends a signal until the record shows that it was taken. One is lost
// if its workflow is terminated, deleted or reset before it has been handled.
func (c *Client) insist(ctx context.Context, t task.Task, send func(task.Task) error, taken func(task.Task) bool) (task.Task, error) {
	for {
		if err := send(t); err != nil {
			return t, err
		}
		patient, cancel := context.WithTimeout(ctx, resendAfter)
		now, err := c.archive.Await(patient, t.ID, taken)
		timedOut := patient.Err() != nil && ctx.Err() == nil
		if cancel(); err == nil || !timedOut {
			return now, err
		}
	}
}

// Redeliver judges a result again and sends a new notice on every channel. A
// wake that was not acknowledged, and a report that failed, are tried again.
func (c *Client) Redeliver(ctx context.Context, id task.ID) (task.Task, error) {
	before, err := c.Get(ctx, id)
	if err != nil {
		return before, err
	}
	if before.Verdict == nil {
		return before, task.Refuse(fmt.Errorf("task %s is still %s: its notice will come when it ends", id, before.State))
	}
	send := func(t task.Task) error { return c.signal(ctx, t, workflows.SignalRedeliver, nil) }
	return c.insist(ctx, before, send, func(t task.Task) bool { return len(t.Notices) > len(before.Notices) })
}

// Acknowledge says that the session that asked has the result.
func (c *Client) Acknowledge(ctx context.Context, id task.ID) error {
	return c.prompt(ctx, id, workflows.SignalAcknowledge)
}

// Reattach has a running task look at its job again now. A host calls it after
// a restart, to spare the task the wait for a heartbeat time-out.
func (c *Client) Reattach(ctx context.Context, id task.ID) error {
	return c.prompt(ctx, id, workflows.SignalReattach)
}

func (c *Client) prompt(ctx context.Context, id task.ID, name workflows.Signal) error {
	t, err := c.Get(ctx, id)
	if err != nil {
		return err
	}
	return c.signal(ctx, t, name, nil)
}

// signal reaches the open workflow, or starts one from the last record.
func (c *Client) signal(ctx context.Context, t task.Task, name workflows.Signal, payload any) error {
	err := c.temporal.SignalWorkflow(ctx, workflowOf(t), "", string(name), payload)
	if isNotFound(err) {
		var last standing
		if last, err = c.inspect(ctx, t); err == nil {
			_, err = c.temporal.SignalWithStartWorkflow(ctx, workflowOf(t), string(name), payload, c.startOptions(last.task), workflows.Name, last.task)
		}
	}
	if err != nil {
		return fmt.Errorf("%s task %s: %w", name, t.ID, err)
	}
	return nil
}
