// Package admission is the one way in which a request becomes a task.
package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

const (
	// SnapshotBudget is how long the baseline may take. A facet that is not
	// read by then makes the verdict advisory.
	SnapshotBudget = 30 * time.Second
	maxTitleBytes  = 120
)

func TakeIn(ctx context.Context, h engine.Host, t task.Task, info activity.Info) (task.Task, error) {
	if err := t.ID.Validate(); err != nil {
		return t, task.Refuse(err)
	}
	if h.Store != nil {
		switch known, err := h.Store.Get(ctx, t.ID); {
		case err == nil && known.Run == info.WorkflowExecution.RunID:
			// An earlier attempt at this step stored it.
			return known, nil
		case err == nil:
			return t, fmt.Errorf("%w: %s", parts.ErrIDTaken, t.ID)
		case !errors.Is(err, task.ErrNotFound):
			return t, err
		}
	}
	t, err := vet(ctx, h, engine.Distrusted(t))
	if err != nil {
		return t, err
	}
	if err := t.ValidateSize(); err != nil {
		return t, err
	}
	if t.Queue = info.TaskQueue; h.Store == nil {
		return t, nil
	}
	t.Run = info.WorkflowExecution.RunID
	if t.Revision > 0 && t.Delivery.Apply != "" {
		return t, task.Refuse(errors.New("the store has no record of it, so what was decided about its result is not known"))
	}
	return t, engine.Add(ctx, h, t)
}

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
		admitted, err := Admit(ctx, h, spec)
		admitted.Origin, admitted.Workflow, admitted.Asker = t.Origin, t.Workflow, t.Asker
		// A task that was terminated this early must still not start.
		admitted.Interrupted, admitted.Untold, admitted.Restarts = t.Interrupted, t.Untold, t.Restarts
		return admitted, err
	}
	t.Spec = spec
	return t, check(h, spec)
}

// Admit checks a spec and takes its baseline. It gives a *task.RefusedError for
// a spec that cannot work.
func Admit(ctx context.Context, host engine.Host, spec task.Spec) (task.Task, error) {
	if err := check(host, spec); err != nil {
		return task.Task{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, SnapshotBudget)
	defer cancel()

	t := task.Task{Spec: spec, Origin: task.FromHost, State: task.Queued, CreatedAt: time.Now().UTC(), Waits: len(spec.After) > 0}
	scrub := host.Scrubber(t.ID)
	t.Title = title(spec, scrub)
	t.Why = scrub.Text(spec.Why, task.MaxTextBytes)

	var err error
	if t.Envelope, err = gate.Baseline(ctx, host, t, spec.Facets(), scrub); err != nil {
		return task.Task{}, err
	}
	var targets envelope.Envelope
	for _, name := range t.Targets() {
		targets = append(targets, envelope.Facet{Kind: envelope.Target, Name: name, OnChange: envelope.Advisory})
	}
	if targets, err = gate.Baseline(ctx, host, t, targets, scrub); err != nil {
		return task.Task{}, err
	}
	t.Envelope = append(t.Envelope, targets...)
	return t, nil
}

// check refuses a spec that is not valid, or that this host could not keep safe.
func check(h engine.Host, spec task.Spec) error {
	if err := spec.Validate(); err != nil {
		return err
	}
	switch {
	case spec.Delivery.Apply != "" && h.Applier == nil:
		return task.Refuse(errors.New("this worker has no applier: drop apply, or give the plugin one"))
	case len(spec.After) > 0 && h.Scheduler == nil && h.Store == nil:
		return task.Refuse(errors.New("this worker has no scheduler and no store: drop after, or give the plugin a store"))
	case spec.Delivery.Target != "" && h.Source(envelope.Target) == nil:
		return task.Refuse(errors.New("this worker cannot keep two tasks on one target apart: drop target, or give the plugin a store"))
	case spec.Replace && h.Store == nil:
		return task.Refuse(errors.New("this worker has no store, so it cannot find the job to replace: drop replace, or give the plugin a store"))
	}
	return nil
}

func title(spec task.Spec, scrub engine.Scrubber) string {
	text := cmp.Or(strings.TrimSpace(spec.Title), spec.CommandLine(scrub().MaskArgv(spec.Argv)))
	return terminal.Line(scrub().Clean(text), maxTitleBytes)
}
