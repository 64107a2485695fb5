package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

const (
	firstPoll = 10 * time.Millisecond
	maxPoll   = time.Second
	// queryTimeout is how long a worker has to answer for an open workflow.
	queryTimeout = 5 * time.Second
	// untouchedEvents is more than a workflow has before a worker first completes a step of it.
	untouchedEvents = 16
)

// historyArchive is the archive of a host that keeps none. It asks Temporal.
type historyArchive struct{ c *Tasks }

func (h historyArchive) Get(ctx context.Context, id task.ID) (task.Task, error) {
	t, err := h.c.askWorkflow(ctx, WorkflowID(id), queryTimeout)
	if engine.IsNotFound(err) {
		return t, fmt.Errorf("%w: %s", task.ErrNotFound, id)
	}
	if err != nil {
		return t, fmt.Errorf("read task %s: %w", id, err)
	}
	t.ID, t.State = cmp.Or(t.ID, id), cmp.Or(t.State, task.Queued)
	return t, nil
}

// askWorkflow asks an open workflow. Where that gives no answer in time, as when its code fails
// or no worker runs, the history shows the task as of its last step.
func (c *Tasks) askWorkflow(ctx context.Context, id string, patience time.Duration) (t task.Task, err error) {
	described, err := c.temporal.DescribeWorkflowExecution(ctx, id, "")
	if err != nil {
		return t, err
	}
	info := described.GetWorkflowExecutionInfo()
	run := info.GetExecution().GetRunId()
	if status := info.GetStatus(); status == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED || status == enums.WORKFLOW_EXECUTION_STATUS_FAILED {
		err := c.temporal.GetWorkflow(ctx, id, run).Get(ctx, &t)
		return t, err
	}
	untouched := false
	if info.GetHistoryLength() < untouchedEvents {
		if untouched, err = engine.Untouched(ctx, c.temporal, id, run); err != nil {
			return t, err
		}
	}
	if !untouched {
		asking, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if answer, err := c.temporal.QueryWorkflow(asking, id, run, workflows.QueryTask); err == nil {
			err := answer.Get(&t)
			return t, err
		}
	}
	return c.LastRecord(ctx, id, run)
}

// Await polls, since only a workflow's end can be waited for. Most tasks end as
// soon as their result is in, so that end cuts a pause short.
func (h historyArchive) Await(ctx context.Context, id task.ID, done func(task.Task) bool) (task.Task, error) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan struct{}, 1)
	go func() {
		_ = h.c.temporal.GetWorkflow(watching, WorkflowID(id), "").Get(watching, nil)
		ended <- struct{}{}
	}()
	for pause := firstPoll; ; pause = min(2*pause, maxPoll) {
		t, err := h.Get(ctx, id)
		_, failed := errors.AsType[*temporal.WorkflowExecutionError](err)
		if failed || errors.Is(err, task.ErrNotFound) || (err == nil && done(t)) {
			return t, err
		}
		select {
		case <-ctx.Done():
			return t, errors.Join(ctx.Err(), err)
		case <-ended:
		case <-time.After(pause):
		}
	}
}
