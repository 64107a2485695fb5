package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// ErrNothingToDo comes with the task when a request finds nothing to change.
var ErrNothingToDo = errors.New("nothing to do")

// Cancel stops a task, and returns once its job has ended.
func (c *Tasks) Cancel(ctx context.Context, id task.ID) (task.Task, error) {
	t, err := c.Get(ctx, id)
	if err != nil {
		return t, err
	}
	if t.Settled() && !t.Cancellable() && !t.AwaitsDecision() {
		return t, ErrNothingToDo
	}
	return c.Steer(ctx, t, workflows.SignalCancel, envelope.Acceptance{})
}

// Steer makes a request, and returns the task once it has settled.
func (c *Tasks) Steer(ctx context.Context, t task.Task, request workflows.Signal, seen envelope.Acceptance) (task.Task, error) {
	handled, err := c.Update(ctx, t, request, seen)
	if err != nil {
		return t, err
	}
	if t = handled.Task; !t.Settled() {
		t, err = c.Await(ctx, t.ID, func(now task.Task) bool { return now.Revision >= handled.Task.Revision && now.Settled() })
	}
	if err == nil && !handled.Changed {
		err = ErrNothingToDo
	}
	return t, err
}

// updatePause comes before another try at an update whose workflow ended under it.
const updatePause = 50 * time.Millisecond

// Update has the task's workflow handle a request, and starts one from the last record if none is open.
func (c *Tasks) Update(ctx context.Context, t task.Task, request workflows.Signal, seen envelope.Acceptance) (handled workflows.Handled, err error) {
	// Every try has the same ID, so a request that was recorded just before its workflow ended is not made twice.
	options := client.UpdateWorkflowOptions{
		UpdateID: string(task.NewID() + task.NewID()), WorkflowID: WorkflowOf(t), UpdateName: string(request), Args: []any{seen},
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
		if !wait.Sleep(ctx, updatePause) {
			return handled, fmt.Errorf("%s task %s: %w", request, t.ID, ctx.Err())
		}
	}
}

func (c *Tasks) updateWithStart(ctx context.Context, t task.Task, update client.UpdateWorkflowOptions) (client.WorkflowUpdateHandle, error) {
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

// SignalIfOpen sends a signal that a closed workflow has no use for.
func (c *Tasks) SignalIfOpen(ctx context.Context, t task.Task, signal workflows.Signal) error {
	if err := c.temporal.SignalWorkflow(ctx, WorkflowOf(t), "", string(signal), nil); err != nil && !engine.IsNotFound(err) {
		return fmt.Errorf("%s task %s: %w", signal, t.ID, err)
	}
	return nil
}

// SignalWithStart sends a signal, and starts a workflow from the record if none is open.
func (c *Tasks) SignalWithStart(ctx context.Context, t task.Task, signal workflows.Signal, payload any) error {
	_, err := c.temporal.SignalWithStartWorkflow(ctx, WorkflowOf(t), string(signal), payload, c.startOptions(t), workflows.Name, t)
	return err
}
