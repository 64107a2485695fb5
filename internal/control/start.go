package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/rouse/rouse/internal/engine/admission"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// errAlreadyStarted says that Temporal refused a start, since the workflow's ID is in use or has been.
var errAlreadyStarted = errors.New("its workflow has already been started")

// Dispatch admits a request, and starts its task unless it is a repeat.
func (c *Tasks) Dispatch(ctx context.Context, r admission.Request) (t task.Task, repeat bool, err error) {
	if t, repeat, err = admission.Admit(ctx, c.keeper, r); err == nil && !repeat {
		c.startAdded(ctx, t)
	}
	return t, repeat, err
}

// Start starts the workflow of a task that the store has. The store says which
// task an ID means, so a closed workflow of an earlier task is no obstacle.
func (c *Tasks) Start(ctx context.Context, t task.Task) error {
	return unless(c.startWorkflow(ctx, c.startOptions(t), t), errAlreadyStarted)
}

func (c *Tasks) startWorkflow(ctx context.Context, options client.StartWorkflowOptions, t task.Task) error {
	options.WorkflowExecutionErrorWhenAlreadyStarted = true
	options.EnableEagerStart = true
	_, err := c.temporal.ExecuteWorkflow(ctx, options, workflows.Name, t)
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return errAlreadyStarted
	}
	if err != nil {
		return fmt.Errorf("start the workflow of task %s: %w", t.ID, err)
	}
	return nil
}

func (c *Tasks) startOptions(t task.Task) client.StartWorkflowOptions {
	options := client.StartWorkflowOptions{
		ID:                  WorkflowOf(t),
		TaskQueue:           cmp.Or(t.Queue, c.queue),
		WorkflowTaskTimeout: workflows.TaskTimeout,
		Priority:            workflows.PriorityOf(t),
		StaticSummary:       workflows.Markdown(t.Title),
	}
	if c.host.SearchAttributes {
		options.TypedSearchAttributes = temporal.NewSearchAttributes(workflows.Attributes(t, temporal.SearchAttributes{})...)
	}
	if t.FirstRun != "" {
		options.Memo = map[string]any{"first_run_id": t.FirstRun}
	}
	return options
}

func unless(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
