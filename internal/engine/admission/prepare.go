package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	limits := host.Limits()
	if err := checkRoom(ctx, host, spec.Owner, limits.OpenPerOwner); err != nil {
		return task.Task{}, err
	}

	t := task.Task{Spec: spec, Origin: task.FromHost, State: task.Queued, CreatedAt: time.Now().UTC(), Waits: len(spec.After) > 0}
	t.NeedsSlot = spec.Call != nil && (limits.Jobs > 0 || (limits.JobsPerOwner > 0 && spec.Owner != ""))
	scrub := host.Scrubber(t.ID)
	t.Title = title(spec, scrub)
	t.Why = scrub.Text(spec.Why, task.MaxTextBytes)

	var err error
	if t.Envelope, err = gate.Baseline(ctx, host, t, spec.Facets(), scrub); err != nil {
		return task.Task{}, err
	}
	var targets envelope.Envelope
	for _, name := range t.WatchedTargets() {
		targets = append(targets, envelope.Facet{Kind: envelope.Target, Name: name, OnChange: envelope.Advisory})
	}
	if targets, err = gate.Baseline(ctx, host, t, targets, scrub); err != nil {
		return task.Task{}, err
	}
	t.Envelope, t.Seen = append(t.Envelope, targets...), nil
	return engine.KeepInput(ctx, host, t)
}

// checkRoom takes no lock, so requests that come at the same moment may all pass.
func checkRoom(ctx context.Context, h engine.Host, owner task.Owner, limit int) error {
	if owner == "" || limit == 0 {
		return nil
	}
	open, err := h.Store.Count(ctx, task.Filter{Owner: owner, Open: true})
	if err == nil && open >= limit {
		err = task.Refuse(fmt.Errorf("%w: this owner has reached the limit of %d, so wait for some to end, or cancel them", task.ErrTooMany, limit))
	}
	return err
}

// check refuses a spec that is not valid, or that this host could not keep safe.
func check(h engine.Host, spec task.Spec) error {
	if err := cmp.Or(spec.Validate(), spec.ValidateSeen()); err != nil {
		return err
	}
	switch {
	case spec.AtApp() && h.AppRunner == nil:
		return task.Refuse(errors.New("this worker calls no app: give the call as a function, or give the plugin an app and a store"))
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
