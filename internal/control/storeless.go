package control

import (
	"context"
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// storeless is the keeper of a host with no store. Temporal is then all that remembers a task.
type storeless struct {
	Archive
	c *Tasks
}

// Add starts the workflow, since only Temporal can refuse an ID that has been used.
func (s storeless) Add(ctx context.Context, t task.Task) error {
	if err := t.ValidateSize(); err != nil {
		return err
	}
	options := s.c.startOptions(t)
	options.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE
	err := s.c.startWorkflow(ctx, options, t)
	if errors.Is(err, errAlreadyStarted) {
		return parts.ErrIDTaken
	}
	return err
}

func (storeless) startAdded(context.Context, task.Task) {}

func (storeless) Restore(context.Context, string) error { return engine.ErrNoStore }

func (s storeless) Acknowledge(ctx context.Context, t task.Task) error {
	return s.c.SignalWithStart(ctx, t, workflows.SignalAcknowledge, nil)
}

// load takes the input's word for all but a decision, which an older input must not undo.
func (s storeless) load(ctx context.Context, l activities.Loading) (task.Task, bool, error) {
	t := l.Task
	if l.TakesOver {
		return t, false, nil
	}
	if t.Delivery.Apply != "" && !t.CreatedAt.IsZero() {
		var decided task.Task
		if err := s.c.temporal.GetWorkflow(ctx, workflows.DecisionID(t), "").Get(ctx, &decided); err == nil {
			t.Outcome, t.Verdict, t.Apply, t.Interrupted = decided.Outcome, decided.Verdict, decided.Apply, decided.Interrupted
		} else if !engine.IsNotFound(err) {
			return t, false, err
		}
	}
	// Anyone may have written the input, so a host that vets tasks is asked at every start.
	return engine.Distrusted(t), s.c.host.Admit == nil && !t.CreatedAt.IsZero() && t.Origin == task.FromHost, nil
}

func (s storeless) withRun(ctx context.Context, t task.Task, run *workflow.WorkflowExecutionInfo) (task.Task, error) {
	workflowID, runID := run.GetExecution().GetWorkflowId(), run.GetExecution().GetRunId()
	switch run.GetStatus() {
	case enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		// The archive has missed the end. The result is the better record.
		var result task.Task
		err := s.c.temporal.GetWorkflow(ctx, workflowID, runID).Get(ctx, &result)
		return result, err
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING:
		// An archive never hears of a run that fails before its first record, but that run's input has the count.
		last, err := s.c.LastRecord(ctx, workflowID, runID)
		t.Restarts = max(t.Restarts, last.Restarts)
		return t, err
	default:
		return t, nil
	}
}

func (storeless) hasExpired(task.Task) bool { return false }
