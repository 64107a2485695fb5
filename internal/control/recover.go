package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
)

const (
	// stuckAfter is how long after a failure a workflow may go without progress.
	stuckAfter = 10 * time.Second
	// stuckAttempts is how many tries at one workflow task show that it is not just slow.
	stuckAttempts = 5
	// maxRestarts is how often a workflow that is stuck is started again.
	maxRestarts = 2
)

// passingCauses are the failures of a workflow task that are no fault of the workflow's.
var passingCauses = []enums.WorkflowTaskFailedCause{
	enums.WORKFLOW_TASK_FAILED_CAUSE_UNHANDLED_COMMAND, enums.WORKFLOW_TASK_FAILED_CAUSE_RESET_WORKFLOW,
	enums.WORKFLOW_TASK_FAILED_CAUSE_FORCE_CLOSE_COMMAND, enums.WORKFLOW_TASK_FAILED_CAUSE_FAILOVER_CLOSE_COMMAND,
}

// Recover starts a task's workflow again from its record if it is gone or stuck, and reports whether it did.
func (c *Tasks) Recover(ctx context.Context, id task.ID) (bool, error) {
	t, err := c.Get(ctx, id)
	if err != nil {
		return false, err
	}
	last, err := c.inspect(ctx, t)
	if err != nil || last.healthy {
		return false, err
	}
	options := c.startOptions(last.task)
	switch {
	case last.stuck && last.task.Restarts > maxRestarts:
		return true, c.temporal.TerminateWorkflow(ctx, options.ID, "", task.ByStuck)
	case last.stuck:
		options.WorkflowIDConflictPolicy = enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING
	case !last.completed:
		// A run that has begun and completed since the look has a later record than this one.
		options.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY
	}
	err = c.startWorkflow(ctx, options, last.task)
	if _, refused := errors.AsType[*serviceerror.InvalidArgument](err); refused {
		unstartable := bare(last.task)
		if unstartable.Outcome == nil {
			unstartable.Outcome = &task.Outcome{Kind: task.NotStarted, Detail: fmt.Sprintf("Temporal refused its workflow: %.300s", errors.Unwrap(err)), EndedAt: time.Now().UTC()}
		}
		if _, err = c.amend(ctx, &unstartable); err == nil {
			err = c.startWorkflow(ctx, options, unstartable)
		}
	}
	if errors.Is(err, errAlreadyStarted) {
		return false, nil
	}
	return err == nil, err
}

// workflowState is how a task's workflow is doing, and the record that a new one should start from.
type workflowState struct {
	task                      task.Task
	healthy, stuck, completed bool
}

func (c *Tasks) inspect(ctx context.Context, t task.Task) (workflowState, error) {
	described, err := c.temporal.DescribeWorkflowExecution(ctx, WorkflowOf(t), "")
	if err != nil && !engine.IsNotFound(err) {
		return workflowState{}, fmt.Errorf("look up the workflow of task %s: %w", t.ID, err)
	}
	info := described.GetWorkflowExecutionInfo()
	if info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		if !c.isStuck(ctx, described) {
			return workflowState{task: t, healthy: true}, nil
		}
		if t, err = c.withRun(ctx, t, info); err != nil {
			return workflowState{}, err
		}
		t = withRestart(t)
		amended, err := c.amend(ctx, &t)
		return workflowState{task: t, stuck: true, healthy: !amended}, err
	}
	// Only a record read after the workflow closed is sure to be its last.
	if t, err = c.Get(ctx, t.ID); err != nil {
		return workflowState{}, err
	}
	switch completed := info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED; {
	case t.State == task.Done || t.Restarts > maxRestarts:
		return workflowState{task: t, healthy: true}, nil
	case completed:
		// It was the workflow of an earlier task with this ID, or its last record was lost, as in a power cut.
		t, err = c.withRun(ctx, t, info)
		return workflowState{task: t, completed: true}, err
	case info == nil || t.Interrupted == task.ByTerminate:
		return workflowState{task: t}, nil
	}
	t.Interrupted = cmp.Or(t.Interrupted, task.ByTerminate)
	t.Untold = t.Untold.Or(task.NoticeTerminated)
	amended, err := c.amend(ctx, &t)
	return workflowState{task: t, healthy: !amended}, err
}

// withRestart counts a restart. The first may mend a fault that has passed. The
// second keeps only what a notice needs. If even that is stuck, the task is ended here.
func withRestart(t task.Task) task.Task {
	if t.Restarts++; t.Restarts >= maxRestarts {
		t = bare(t)
		t.Interrupted, t.Untold = task.ByStuck, t.Untold.Or(task.NoticeTerminated)
	}
	if t.Restarts > maxRestarts {
		t.Outcome = cmp.Or(t.Outcome, &task.Outcome{Kind: task.Lost, EndedAt: time.Now().UTC()})
		t.Verdict = cmp.Or(t.Verdict, new(t.Envelope.Verdict(envelope.Delta{envelope.Doubt(task.ByStuck)})))
		issued := task.Issued{ID: t.NextNoticeID(t.Untold), Kind: t.Untold, Sends: []task.Send{{Channel: task.Inbox, State: task.SendDelivered}}}
		t.State, t.Untold, t.Notices = task.Done, "", append(slices.Clip(t.Notices), issued)
	}
	return t
}

// unknownState is the envelope of a task whose own cannot be trusted. It makes the verdict advisory.
var unknownState = envelope.Envelope{{Kind: "its state", OnChange: envelope.Advisory, Baseline: envelope.Reading{Doubt: "its workflow could not run"}}}

// bare keeps of a task only what it takes to stop its job and to tell the human.
func bare(t task.Task) task.Task {
	t.Contract = task.Contract{Kind: t.Contract.Kind, Key: t.Contract.Key}
	t.Delivery, t.Wake, t.Report = task.Delivery{Notify: t.Delivery.Notify}, nil, nil
	t.Envelope = unknownState
	if t.Applying() {
		t.Apply = &task.Apply{State: task.ApplyUnknown, Detail: task.ByStuck}
	} else if t.AwaitsDecision() {
		t.Apply = new(t.Apply.Dropped(task.ByStuck))
	}
	return t
}

// amend stores what recovery has changed in a record, since a workflow goes by
// the store and not by its input. It reports false if someone else got there first.
func (c *Tasks) amend(ctx context.Context, t *task.Task) (bool, error) {
	stored, err := engine.Put(ctx, c.host, *t)
	if t.Revision++; stored && len(t.Notices) > 0 {
		engine.TellChange(ctx, c.host, t.LastChange())
	}
	return stored, err
}

// isStuck goes by the history. The pending task says little: its times are those
// of its latest attempt, and any signal sets its count of attempts back to one.
func (c *Tasks) isStuck(ctx context.Context, described *workflowservice.DescribeWorkflowExecutionResponse) bool {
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
