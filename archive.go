package rouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// Archive reads the latest record of a task.
type Archive interface {
	// Get returns the task, or task.ErrNotFound.
	Get(ctx context.Context, id task.ID) (task.Task, error)
	// Await returns the first record for which done holds.
	Await(ctx context.Context, id task.ID, done func(task.Task) bool) (task.Task, error)
}

const (
	firstPoll = 10 * time.Millisecond
	maxPoll   = time.Second
	// untouchedEvents is more than a workflow has before a worker first completes a step of it.
	untouchedEvents = 16
)

// history is the archive of a host that keeps none. It asks Temporal.
type history struct {
	temporal  client.Client
	converter converter.DataConverter
}

// Get needs a worker only for a workflow that has run and has not completed.
func (h history) Get(ctx context.Context, id task.ID) (task.Task, error) {
	described, err := h.temporal.DescribeWorkflowExecution(ctx, WorkflowID(id), "")
	if isNotFound(err) {
		return task.Task{}, fmt.Errorf("%w: %s", task.ErrNotFound, id)
	}
	var t task.Task
	if err == nil {
		err = h.read(ctx, described.GetWorkflowExecutionInfo(), &t)
	}
	if err != nil {
		return t, fmt.Errorf("read task %s: %w", id, err)
	}
	t.ID, t.State = cmp.Or(t.ID, id), cmp.Or(t.State, task.Queued)
	return t, nil
}

func (h history) read(ctx context.Context, info *workflowpb.WorkflowExecutionInfo, t *task.Task) error {
	id, run := info.GetExecution().GetWorkflowId(), info.GetExecution().GetRunId()
	if status := info.GetStatus(); status == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED || status == enums.WORKFLOW_EXECUTION_STATUS_FAILED {
		return h.temporal.GetWorkflow(ctx, id, run).Get(ctx, t)
	}
	if info.GetHistoryLength() < untouchedEvents {
		if started, untouched, err := activities.Untouched(ctx, h.temporal, id, run); err != nil {
			return err
		} else if untouched {
			return h.converter.FromPayloads(started.GetInput(), t)
		}
	}
	answer, err := h.temporal.QueryWorkflow(ctx, id, run, workflows.QueryTask)
	if err != nil {
		return fmt.Errorf("query its workflow (is a worker running?): %w", err)
	}
	return answer.Get(t)
}

// Await polls, since only a workflow's end can be waited for. Most tasks end as
// soon as their result is in, so that end cuts a pause short.
func (h history) Await(ctx context.Context, id task.ID, done func(task.Task) bool) (task.Task, error) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan struct{}, 1)
	go func() {
		_ = h.temporal.GetWorkflow(watching, WorkflowID(id), "").Get(watching, nil)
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

func isNotFound(err error) bool {
	_, notFound := errors.AsType[*serviceerror.NotFound](err)
	return notFound
}
