package rouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/store"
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
	// queryTimeout is how long a worker has to answer for an open workflow.
	queryTimeout = 5 * time.Second
	// untouchedEvents is more than a workflow has before a worker first completes a step of it.
	untouchedEvents = 16
)

// storeArchive reads a store.
type storeArchive struct{ store.Store }

func (s storeArchive) Await(ctx context.Context, id task.ID, done func(task.Task) bool) (task.Task, error) {
	return engine.Await(ctx, s.Store, id, done)
}

// history is the archive of a host that keeps none. It asks Temporal.
type history struct {
	temporal client.Client
	host     engine.Host
}

func (h history) Get(ctx context.Context, id task.ID) (task.Task, error) {
	t, err := h.get(ctx, WorkflowID(id), queryTimeout)
	if engine.IsNotFound(err) {
		return t, fmt.Errorf("%w: %s", task.ErrNotFound, id)
	}
	if err != nil {
		return t, fmt.Errorf("read task %s: %w", id, err)
	}
	t.ID, t.State = cmp.Or(t.ID, id), cmp.Or(t.State, task.Queued)
	return t, nil
}

// get asks an open workflow. Where that gives no answer in time, as when its code fails
// or no worker runs, the history shows the task as of its last step.
func (h history) get(ctx context.Context, id string, patience time.Duration) (t task.Task, err error) {
	described, err := h.temporal.DescribeWorkflowExecution(ctx, id, "")
	if err != nil {
		return t, err
	}
	info := described.GetWorkflowExecutionInfo()
	run := info.GetExecution().GetRunId()
	if status := info.GetStatus(); status == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED || status == enums.WORKFLOW_EXECUTION_STATUS_FAILED {
		err := h.temporal.GetWorkflow(ctx, id, run).Get(ctx, &t)
		return t, err
	}
	untouched := false
	if info.GetHistoryLength() < untouchedEvents {
		if untouched, err = activities.Untouched(ctx, h.temporal, id, run); err != nil {
			return t, err
		}
	}
	if !untouched {
		asking, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if answer, err := h.temporal.QueryWorkflow(asking, id, run, workflows.QueryTask); err == nil {
			err := answer.Get(&t)
			return t, err
		}
	}
	return activities.LastRecord(ctx, h.host, h.temporal, id, run)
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
