package rouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/rouse/rouse/task"
)

const (
	// stuckAfter is how long after a failure a workflow may go without progress.
	stuckAfter = 10 * time.Second
	// stuckAttempts is how many tries at one workflow task show that it is not just slow.
	stuckAttempts = 5
)

// passingCauses are the failures of a workflow task that are no fault of the workflow's.
var passingCauses = []enums.WorkflowTaskFailedCause{
	enums.WORKFLOW_TASK_FAILED_CAUSE_UNHANDLED_COMMAND, enums.WORKFLOW_TASK_FAILED_CAUSE_RESET_WORKFLOW,
	enums.WORKFLOW_TASK_FAILED_CAUSE_FORCE_CLOSE_COMMAND, enums.WORKFLOW_TASK_FAILED_CAUSE_FAILOVER_CLOSE_COMMAND,
}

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
	} else if !last.completed {
		// A run that has begun and completed since the look has a later record than this one.
		options.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY
	}
	err = c.start(ctx, options, last.task)
	if errors.Is(err, ErrAlreadyStarted) {
		return false, nil
	}
	return err == nil, err
}

// standing is a task's last record, and how its workflow is doing.
type standing struct {
	task                      task.Task
	healthy, stuck, completed bool
}

func (c *Client) inspect(ctx context.Context, t task.Task) (standing, error) {
	described, err := c.temporal.DescribeWorkflowExecution(ctx, workflowOf(t), "")
	if err != nil && !isNotFound(err) {
		return standing{}, fmt.Errorf("look up the workflow of task %s: %w", t.ID, err)
	}
	info := described.GetWorkflowExecutionInfo()
	if info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		if !c.isStuck(ctx, described) {
			return standing{task: t, healthy: true}, nil
		}
		return standing{task: t, stuck: true}, nil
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
		return standing{task: result, completed: true}, err
	case info != nil:
		t.Interrupted = cmp.Or(t.Interrupted, task.ByTerminate)
		t.Untold = t.Untold.Or(task.NoticeTerminated)
	}
	return standing{task: t}, nil
}

// isStuck goes by the history. The pending task says little: its times are those
// of its latest attempt, and any signal sets its count of attempts back to one.
func (c *Client) isStuck(ctx context.Context, described *workflowservice.DescribeWorkflowExecutionResponse) bool {
	if pending := described.GetPendingWorkflowTask(); pending == nil || pending.GetAttempt() >= stuckAttempts {
		return pending != nil
	}
	execution, stuck := described.GetWorkflowExecutionInfo().GetExecution(), false
	events := c.temporal.GetWorkflowHistory(ctx, execution.GetWorkflowId(), execution.GetRunId(), false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		event, err := events.Next()
		switch failure := event.GetWorkflowTaskFailedEventAttributes(); {
		case err != nil:
			return false
		case event.GetEventType() == enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED:
			stuck = false
		case failure != nil && !slices.Contains(passingCauses, failure.GetCause()):
			stuck = stuck || time.Since(event.GetEventTime().AsTime()) > stuckAfter
		}
	}
	return stuck
}
