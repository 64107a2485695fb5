package control

import (
	"context"

	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// stored is the keeper of a host with a store.
type stored struct {
	engine.Records
	c *Tasks
}

func (s stored) Await(ctx context.Context, id task.ID, done func(task.Task) bool) (task.Task, error) {
	return engine.Await(ctx, s.c.host.Store, id, done)
}

func (s stored) startAdded(ctx context.Context, t task.Task) {
	if err := s.c.Start(ctx, t); err != nil {
		s.c.host.Logger.Warn("a workflow did not start, and is left to recovery", "task", t.ID, "error", err)
	}
}

func (s stored) Restore(ctx context.Context, workflowID string) error {
	t, err := s.c.askWorkflow(ctx, workflowID, 0)
	if err != nil {
		return err
	}
	t = engine.FromVersion01(t)
	t.Workflow = workflowID
	return unless(s.Add(ctx, t), parts.ErrIDTaken)
}

func (s stored) Acknowledge(ctx context.Context, t task.Task) error {
	if err := s.c.host.Store.MarkSessionHas(ctx, t.ID); err != nil || t.SessionHas || !t.Waking() {
		return err
	}
	// The mark is what counts. The signal only spares the workflow the wait for its deadline.
	_ = s.c.SignalIfOpen(ctx, t, workflows.SignalAcknowledge)
	return nil
}

func (s stored) load(ctx context.Context, l activities.Loading) (task.Task, bool, error) {
	record, err := s.Get(ctx, l.Task.ID)
	if err != nil {
		return l.Task, false, unless(err, task.ErrNotFound)
	}
	// The input of a task from another SDK has no time of dispatch to compare.
	fitsBareInput := l.Reset || l.TakesOver || record.Revision == 0 || record.Run == activity.GetInfo(ctx).WorkflowExecution.RunID
	if record.Workflow == l.Task.Workflow && (record.Is(l.Task) || (l.Task.CreatedAt.IsZero() && fitsBareInput)) {
		return record, true, nil
	}
	return l.Task, false, nil
}

func (stored) withRun(_ context.Context, t task.Task, _ *workflow.WorkflowExecutionInfo) (task.Task, error) {
	return t, nil
}

// hasExpired goes by the signs that the store has had the task.
func (stored) hasExpired(t task.Task) bool { return t.Origin == task.FromStarter || t.Revision > 0 }
