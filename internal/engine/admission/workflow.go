package admission

import (
	"context"
	"errors"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
)

// FromWorkflow admits the input of a workflow, which anyone may have written. step is the activity that asks.
func FromWorkflow(ctx context.Context, h engine.Host, asked task.Task, step activity.Info) (task.Task, error) {
	if asked.CreatedAt.IsZero() || asked.Fingerprint == "" {
		// Only the record of a task that was admitted before can have one of its own.
		asked.Fingerprint = Fingerprint(asked)
	}
	t, repeat, err := Admit(ctx, h.Records(), Request{ID: asked.ID, Fingerprint: asked.Fingerprint, Prepare: func(ctx context.Context) (task.Task, error) {
		t, err := vet(ctx, h, engine.Distrusted(asked))
		t.Queue, t.Fingerprint = step.TaskQueue, asked.Fingerprint
		if err != nil || !h.HasStore() {
			return t, err
		}
		if t.Revision > 0 && t.Delivery.Apply != "" {
			return t, task.Refuse(errors.New("the store has no record of it, so what was decided about its result is not known"))
		}
		t.Run = step.WorkflowExecution.RunID
		return t, nil
	}})
	// A task has only one workflow, and an input that is the record of an earlier task is no repeat of a later one.
	if repeat && t.Run != step.WorkflowExecution.RunID && (t.Workflow != asked.Workflow || !asked.CreatedAt.IsZero()) {
		return task.Task{}, taken(asked.ID)
	}
	return t.Unmarked(), err
}

// vet has the host complete or refuse a task. A baseline that a dispatch took is kept, so that an edit since then counts.
func vet(ctx context.Context, h engine.Host, t task.Task) (task.Task, error) {
	spec := t.Spec
	if h.Admit != nil {
		// The host is asked first, so that it can claim the ID of a spec that is refused anyway.
		var err error
		if spec, err = h.Admit(ctx, t); err != nil {
			return t, err
		}
	}
	if t.CreatedAt.IsZero() || (t.Revision == 0 && !engine.SameJSON(spec.Facets(), t.Facets())) {
		prepared, err := Prepare(ctx, h, spec)
		prepared.Origin, prepared.Workflow, prepared.Asker = t.Origin, t.Workflow, t.Asker
		// A task that was terminated this early must still not start.
		prepared.Interrupted, prepared.Untold, prepared.Restarts = t.Interrupted, t.Untold, t.Restarts
		return prepared, err
	}
	t.Spec = spec
	return t, check(h, spec)
}
