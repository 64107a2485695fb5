package admission

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

const (
	// snapshotBudget is how long the baseline may take. A facet that is not
	// read by then makes the verdict advisory.
	snapshotBudget = 30 * time.Second
	maxTitleBytes  = 120
)

// Prepare checks a spec and takes its baseline. It gives a *task.RefusedError for
// a spec that cannot work.
func Prepare(ctx context.Context, host engine.Host, spec task.Spec) (task.Task, error) {
	if err := check(host, spec); err != nil {
		return task.Task{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, snapshotBudget)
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
	case len(spec.After) > 0 && h.Scheduler == nil:
		return task.Refuse(errors.New("this worker has no scheduler and no store: drop after, or give the plugin a store"))
	case spec.Delivery.Target != "" && h.Sources[envelope.Target] == nil:
		return task.Refuse(errors.New("this worker cannot keep two tasks on one target apart: drop target, or give the plugin a store"))
	case spec.Replace && !h.HasStore():
		return task.Refuse(errors.New("this worker has no store, so it cannot find the job to replace: drop replace, or give the plugin a store"))
	}
	return nil
}

func title(spec task.Spec, scrub engine.Scrubber) string {
	text := cmp.Or(strings.TrimSpace(spec.Title), spec.CommandLine(scrub().MaskArgv(spec.Argv)))
	return terminal.Line(scrub().Clean(text), maxTitleBytes)
}
