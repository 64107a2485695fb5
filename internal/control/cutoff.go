package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

const (
	cutOffPause = 10 * time.Second
	// cutOffMemory is how far back a worker looks when it starts.
	cutOffMemory = 7 * 24 * time.Hour
	// listLag is far more than Temporal's list is behind its workflows.
	listLag = 5 * time.Minute
)

// findCutOffUntil gives a notice to the workflows that a time-out or a parent's
// end has cut off, or that were terminated. Temporal runs no code of such a
// workflow, and may never have run any, so only its list can show them.
func (c *Tasks) findCutOffUntil(ctx context.Context) {
	for since := time.Now().Add(-cutOffMemory); wait.Sleep(ctx, cutOffPause); {
		began := time.Now()
		if err := c.restartCutOff(ctx, since); err == nil {
			since = began.Add(-listLag)
		} else if ctx.Err() == nil {
			c.host.Logger.Warn("recovery could not look for workflows that were cut off", "error", err)
		}
	}
}

func (c *Tasks) restartCutOff(ctx context.Context, since time.Time) (failures error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf(
		"WorkflowType = '%s' AND ExecutionStatus IN ('Terminated', 'TimedOut') AND CloseTime > '%s'", workflows.Name, since.UTC().Format(time.RFC3339))}
	for {
		listed, err := c.temporal.ListWorkflow(ctx, request)
		for _, run := range listed.GetExecutions() {
			if run.GetTaskQueue() == c.queue {
				failures = errors.Join(failures, c.restart(ctx, run))
			}
		}
		if request.NextPageToken = listed.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return errors.Join(failures, err)
		}
	}
}

// restart starts a closed run again, only to stop its job and tell the human.
func (c *Tasks) restart(ctx context.Context, run *workflow.WorkflowExecutionInfo) error {
	workflowID, runID := run.GetExecution().GetWorkflowId(), run.GetExecution().GetRunId()
	latest, err := c.temporal.DescribeWorkflowExecution(ctx, workflowID, "")
	if engine.IsNotFound(err) || (err == nil && latest.GetWorkflowExecutionInfo().GetExecution().GetRunId() != runID) {
		return nil
	} else if err != nil {
		return err
	}
	t, err := c.LastRecord(ctx, workflowID, runID)
	if errors.Is(err, errUnreadable) {
		t = unreadable(run, err)
	} else if err != nil || t.Restarts > maxRestarts {
		return err
	}
	t.ID, t.Workflow, t.Queue = cmp.Or(t.ID, workflows.IDOf(workflowID, runID)), workflowID, c.queue
	// A task that the store has is recovered from there.
	if _, err := c.host.Store.Get(ctx, t.ID); err == nil {
		_, err = c.Recover(ctx, t.ID)
		return err
	} else if !errors.Is(err, task.ErrNotFound) || c.hasExpired(t) {
		return unless(err, task.ErrNotFound)
	}
	t.Interrupted, t.Untold = cmp.Or(t.Interrupted, task.ByTerminate), t.Untold.Or(task.NoticeTerminated)
	options := c.startOptions(t)
	options.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY
	return unless(c.startWorkflow(ctx, options, t), errAlreadyStarted)
}

// unreadable stands in for a task whose input cannot be read, so that it still ends in a notice.
// A spec must name a job, and the one named here never runs, since the task has its outcome.
func unreadable(run *workflow.WorkflowExecutionInfo, why error) task.Task {
	return task.Task{
		Spec:      task.Spec{Title: run.GetExecution().GetWorkflowId(), Call: &task.Call{Function: "unknown"}},
		Origin:    task.FromHost,
		State:     task.Running,
		CreatedAt: run.GetStartTime().AsTime(),
		Outcome:   &task.Outcome{Kind: task.Lost, Detail: "Its workflow was cut off, and " + why.Error(), EndedAt: run.GetCloseTime().AsTime()},
		Envelope:  unknownState,
	}
}
