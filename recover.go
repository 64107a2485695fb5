package rouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/rouse/rouse/task"
)

// A workflow task that has failed this often, for this long, is not just slow.
const (
	stuckAttempts = 3
	stuckAfter    = 15 * time.Second
)

// Recover makes sure that a task ends in its notice. A workflow that is gone or
// stuck starts again from the last record. One that was terminated does too,
// but only to stop the job and tell the human: nothing is applied or woken.
// On a healthy or finished task it does nothing, and reports false.
func (c *Client) Recover(ctx context.Context, id task.ID) (bool, error) {
	t, err := c.Get(ctx, id)
	if err != nil {
		return false, err
	}
	last, err := c.inspect(ctx, t)
	if err != nil || last.healthy {
		return false, err
	}
	options := c.startOptions(last.task)
	if last.stuck {
		options.WorkflowIDConflictPolicy = enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING
	}
	err = c.start(ctx, options, last.task)
	if errors.Is(err, ErrAlreadyStarted) {
		return false, nil
	}
	return err == nil, err
}

// standing is a task's last record, and how its workflow is doing.
type standing struct {
	task           task.Task
	healthy, stuck bool
}

func (c *Client) inspect(ctx context.Context, t task.Task) (standing, error) {
	described, err := c.temporal.DescribeWorkflowExecution(ctx, workflowOf(t), "")
	if err != nil && !isNotFound(err) {
		return standing{}, fmt.Errorf("look up the workflow of task %s: %w", t.ID, err)
	}
	info := described.GetWorkflowExecutionInfo()
	if info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return standing{task: t, healthy: !isStuck(described), stuck: isStuck(described)}, nil
	}
	// Only a record read after the workflow closed is sure to be its last.
	if t, err = c.Get(ctx, t.ID); err != nil {
		return standing{}, err
	}
	switch {
	case t.State == task.Done:
		return standing{task: t, healthy: true}, nil
	case info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		// The recorder missed the end. The result is the better record.
		var result task.Task
		err := c.temporal.GetWorkflow(ctx, workflowOf(t), info.GetExecution().GetRunId()).Get(ctx, &result)
		result.Revision = max(result.Revision, t.Revision)
		return standing{task: result}, err
	case info != nil:
		t.Interrupted = cmp.Or(t.Interrupted, task.ByTerminate)
		t.Untold = t.Untold.Or(task.NoticeTerminated)
	}
	return standing{task: t}, nil
}

func isStuck(described *workflowservice.DescribeWorkflowExecutionResponse) bool {
	pending := described.GetPendingWorkflowTask()
	return pending.GetAttempt() >= stuckAttempts && time.Since(pending.GetOriginalScheduledTime().AsTime()) > stuckAfter
}
