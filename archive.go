package rouse

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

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
)

// history is the archive of a host that keeps none. It queries the workflow,
// which a worker can answer after the workflow has closed, too.
type history struct{ temporal client.Client }

func (h history) Get(ctx context.Context, id task.ID) (task.Task, error) {
	var t task.Task
	answer, err := h.temporal.QueryWorkflow(ctx, WorkflowID(id), "", workflows.QueryTask)
	if isNotFound(err) {
		return t, fmt.Errorf("%w: %s", task.ErrNotFound, id)
	}
	if err != nil {
		return t, fmt.Errorf("query task %s (is a worker running?): %w", id, err)
	}
	return t, answer.Get(&t)
}

func (h history) Await(ctx context.Context, id task.ID, done func(task.Task) bool) (task.Task, error) {
	for pause := firstPoll; ; pause = min(2*pause, maxPoll) {
		t, err := h.Get(ctx, id)
		if errors.Is(err, task.ErrNotFound) || (err == nil && done(t)) {
			return t, err
		}
		select {
		case <-ctx.Done():
			return t, errors.Join(ctx.Err(), err)
		case <-time.After(pause):
		}
	}
}

func isNotFound(err error) bool {
	_, notFound := errors.AsType[*serviceerror.NotFound](err)
	return notFound
}
