package rouse

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// ErrNothingToDo comes with the task when a request finds nothing to change, as
// a second accept does, or a dismiss that an accept has beaten.
var ErrNothingToDo = errors.New("nothing to do")

// Cancel stops the job, and any apply, wake or report not yet begun. It returns
// once the job has ended. The notice still goes out. An apply that had begun runs
// to its end, which the task then shows.
func (c *Client) Cancel(ctx context.Context, id task.ID) (task.Task, error) {
	t, err := c.archive.Get(ctx, id)
	if err != nil {
		return t, err
	}
	if t.Settled() && !t.Cancellable() && !t.AwaitsDecision() {
		return t, ErrNothingToDo
	}
	return c.steer(ctx, t, activities.Cancel, envelope.Acceptance{})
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
	before, err := c.archive.Get(ctx, id)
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
	t, err := c.steer(ctx, held, activities.Accept, seen)
	return gate.WithResultNow(c.host, t), err
}

// Dismiss gives up a result that waits for a decision. The result is kept.
func (c *Client) Dismiss(ctx context.Context, id task.ID) (task.Task, error) {
	held, err := c.held(ctx, id)
	if err != nil {
		return held, err
	}
	return c.steer(ctx, held, activities.Dismiss, envelope.Acceptance{})
}

// held waits for an apply under way, which may yet leave the result waiting.
func (c *Client) held(ctx context.Context, id task.ID) (task.Task, error) {
	t, err := c.archive.Await(ctx, id, func(t task.Task) bool { return !t.Applying() })
	if err == nil && !t.AwaitsDecision() {
		err = ErrNothingToDo
	}
	return t, err
}

// Redeliver judges a result again and sends a new notice on every channel. A
// wake that was not acknowledged, and a report that failed, are tried again.
func (c *Client) Redeliver(ctx context.Context, id task.ID) (task.Task, error) {
	before, err := c.archive.Get(ctx, id)
	if err != nil {
		return before, err
	}
	if before.Verdict == nil {
		return before, task.Refuse(fmt.Errorf("task %s is still %s: its notice will come when it ends", id, before.State))
	}
	handled, err := c.update(ctx, before, activities.Redeliver, envelope.Acceptance{})
	if err != nil {
		return before, err
	}
	return c.archive.Await(ctx, id, func(t task.Task) bool { return len(t.Notices) >= handled.Task.NewsCount() })
}

// steer makes a request, and returns the task once it has settled.
func (c *Client) steer(ctx context.Context, t task.Task, request activities.Request, seen envelope.Acceptance) (task.Task, error) {
	handled, err := c.update(ctx, t, request, seen)
	if err != nil {
		return t, err
	}
	if t = handled.Task; !t.Settled() {
		t, err = c.archive.Await(ctx, t.ID, func(now task.Task) bool { return now.Revision >= handled.Task.Revision && now.Settled() })
	}
	if err == nil && !handled.Changed {
		err = ErrNothingToDo
	}
	return t, err
}

// updatePause comes before another try at an update whose workflow ended under it.
const updatePause = 50 * time.Millisecond

// update has the task's workflow handle a request, and starts one from the last record if none is open.
func (c *Client) update(ctx context.Context, t task.Task, request activities.Request, seen envelope.Acceptance) (handled workflows.Handled, err error) {
	// Every try has the same ID, so a request that was recorded just before its workflow ended is not made twice.
	options := client.UpdateWorkflowOptions{
		UpdateID: string(task.NewID() + task.NewID()), WorkflowID: workflowOf(t), UpdateName: string(request), Args: []any{seen},
		WaitForStage: client.WorkflowUpdateStageCompleted,
	}
	for {
		handle, err := c.temporal.UpdateWorkflow(ctx, options)
		if engine.IsNotFound(err) {
			handle, err = c.updateWithStart(ctx, t, options)
		}
		if err == nil {
			err = handle.Get(ctx, &handled)
		}
		if err == nil {
			return handled, nil
		}
		if isWorkflowTaskFailing(err) {
			_, _ = c.Recover(ctx, t.ID)
		} else if !endedUnderUpdate(err) {
			return handled, fmt.Errorf("%s task %s: %w", request, t.ID, err)
		}
		if !engine.Sleep(ctx, updatePause) {
			return handled, fmt.Errorf("%s task %s: %w", request, t.ID, ctx.Err())
		}
	}
}

func (c *Client) updateWithStart(ctx context.Context, t task.Task, update client.UpdateWorkflowOptions) (client.WorkflowUpdateHandle, error) {
	last, err := c.inspect(ctx, t)
	if err != nil {
		return nil, err
	}
	options := c.startOptions(last.task)
	options.WorkflowIDConflictPolicy = enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING
	return c.temporal.UpdateWithStartWorkflow(ctx, client.UpdateWithStartWorkflowOptions{
		StartWorkflowOperation: c.temporal.NewWithStartWorkflowOperation(options, workflows.Name, last.task), UpdateOptions: update,
	})
}

func isWorkflowTaskFailing(err error) bool {
	_, notReady := errors.AsType[*serviceerror.WorkflowNotReady](err)
	return notReady
}

// endedUnderUpdate reports whether an update failed for its workflow's end, or
// for a passing fault. Our handlers never fail, so an application's error is the server's too.
func endedUnderUpdate(err error) bool {
	_, aborted := errors.AsType[*serviceerror.Aborted](err)
	_, busy := errors.AsType[*serviceerror.ResourceExhausted](err)
	return aborted || busy || engine.IsNotFound(err) || temporal.IsApplicationError(err)
}

// Acknowledge says that the session that asked has the result.
func (c *Client) Acknowledge(ctx context.Context, id task.ID) error {
	t, err := c.archive.Get(ctx, id)
	if err != nil {
		return err
	}
	if c.host.Store == nil {
		_, err := c.temporal.SignalWithStartWorkflow(ctx, workflowOf(t), string(activities.Acknowledge), nil, c.startOptions(t), workflows.Name, t)
		return err
	}
	if err := c.host.Store.MarkSessionHas(ctx, id); err != nil || t.SessionHas || !t.Waking() {
		return err
	}
	// The mark is what counts. The signal only spares the workflow the wait for its deadline.
	_ = c.signalIfOpen(ctx, t, activities.Acknowledge)
	return nil
}

// Reattach has a running task look at its job again now. A host calls it after
// a restart, to spare the task the wait for a heartbeat time-out.
func (c *Client) Reattach(ctx context.Context, id task.ID) error {
	t, err := c.archive.Get(ctx, id)
	if err != nil {
		return err
	}
	return c.signalIfOpen(ctx, t, activities.Reattach)
}

func (c *Client) signalIfOpen(ctx context.Context, t task.Task, request activities.Request) error {
	if err := c.temporal.SignalWorkflow(ctx, workflowOf(t), "", string(request), nil); err != nil && !engine.IsNotFound(err) {
		return fmt.Errorf("%s task %s: %w", request, t.ID, err)
	}
	return nil
}
