package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

const (
	// SnapshotBudget is how long the baseline may take. A facet that is not
	// read by then makes the verdict advisory.
	SnapshotBudget = 30 * time.Second
	maxTitleBytes  = 120
)

// Snapshot takes in a task that Load did not know. Anyone may have written it,
// so the host vets it. A baseline that dispatch took is kept, so that an edit since then counts.
func (s *Steps) Snapshot(ctx context.Context, t task.Task) (task.Task, error) {
	defer heartbeat(ctx)()
	admitted, err := s.host.takeIn(ctx, t, activity.GetInfo(ctx))
	return admitted, s.host.scrubber(t.ID).failure(err)
}

func (h Host) takeIn(ctx context.Context, t task.Task, info activity.Info) (task.Task, error) {
	if err := t.ID.Validate(); err != nil {
		return t, task.Refuse(err)
	}
	if h.Store != nil {
		switch known, err := h.Store.Get(ctx, t.ID); {
		case err == nil && known.Run == info.WorkflowExecution.RunID:
			// An earlier attempt at this step stored it.
			return known, nil
		case err == nil:
			return t, fmt.Errorf("%w: %s", ErrIDTaken, t.ID)
		case !errors.Is(err, task.ErrNotFound):
			return t, err
		}
	}
	t, err := h.vet(ctx, distrusted(t))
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
	return t, Add(ctx, h, t)
}

func (h Host) vet(ctx context.Context, t task.Task) (task.Task, error) {
	spec := t.Spec
	if h.Admit != nil {
		// The host is asked first, so that it can claim the ID of a spec that is refused anyway.
		var err error
		if spec, err = h.Admit(ctx, t); err != nil {
			return t, err
		}
	}
	if t.CreatedAt.IsZero() || (t.Revision == 0 && !sameJSON(spec.Facets(), t.Facets())) {
		admitted, err := Admit(ctx, h, spec)
		admitted.Origin, admitted.Workflow, admitted.Asker = t.Origin, t.Workflow, t.Asker
		// A task that was terminated this early must still not start.
		admitted.Interrupted, admitted.Untold, admitted.Restarts = t.Interrupted, t.Untold, t.Restarts
		return admitted, err
	}
	t.Spec = spec
	return t, h.check(spec)
}

// Add puts a new task in the host's store.
func Add(ctx context.Context, h Host, t task.Task) error {
	if err := t.ValidateSize(); err != nil {
		return err
	}
	if err := h.Store.Add(ctx, t); err != nil {
		return err
	}
	h.tellRecorder(ctx, t)
	return nil
}

// ErrIDTaken is Host.Admit's answer for an ID that another task has. The refused
// task then gets an ID of its own, so that its notice is not taken for a repeat.
var ErrIDTaken = store.ErrExists

// IDTaken is ErrIDTaken's type in Temporal.
const IDTaken = "IDTaken"

// Admit checks a spec and takes its baseline. It gives a *task.RefusedError for
// a spec that cannot work.
func Admit(ctx context.Context, host Host, spec task.Spec) (task.Task, error) {
	if err := host.check(spec); err != nil {
		return task.Task{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, SnapshotBudget)
	defer cancel()

	t := task.Task{Spec: spec, Origin: task.FromHost, State: task.Queued, CreatedAt: time.Now().UTC(), Waits: len(spec.After) > 0}
	scrub := host.scrubber(t.ID)
	t.Title = title(spec, scrub)
	t.Why = scrub.text(spec.Why, task.MaxTextBytes)

	var err error
	if t.Envelope, err = host.baseline(ctx, t, spec.Facets(), scrub); err != nil {
		return task.Task{}, err
	}
	var targets envelope.Envelope
	for _, name := range t.Targets() {
		targets = append(targets, envelope.Facet{Kind: envelope.Target, Name: name, OnChange: envelope.Advisory})
	}
	if targets, err = host.baseline(ctx, t, targets, scrub); err != nil {
		return task.Task{}, err
	}
	t.Envelope = append(t.Envelope, targets...)
	return t, nil
}

// check refuses a spec that is not valid, or that this host could not keep safe.
func (h Host) check(spec task.Spec) error {
	if err := spec.Validate(); err != nil {
		return err
	}
	switch {
	case spec.Delivery.Apply != "" && h.Applier == nil:
		return task.Refuse(errors.New("this worker has no applier: drop apply, or give the plugin one"))
	case len(spec.After) > 0 && h.Scheduler == nil && h.Store == nil:
		return task.Refuse(errors.New("this worker has no scheduler and no store: drop after, or give the plugin a store"))
	case spec.Delivery.Target != "" && h.source(envelope.Target) == nil:
		return task.Refuse(errors.New("this worker cannot keep two tasks on one target apart: drop target, or give the plugin a store"))
	case spec.Replace && h.Store == nil:
		return task.Refuse(errors.New("this worker has no store, so it cannot find the job to replace: drop replace, or give the plugin a store"))
	}
	return nil
}

func title(spec task.Spec, scrub scrubber) string {
	text := cmp.Or(strings.TrimSpace(spec.Title), spec.CommandLine(scrub().MaskArgv(spec.Argv)))
	return terminal.Line(scrub().Clean(text), maxTitleBytes)
}

func (h Host) baseline(ctx context.Context, t task.Task, facets envelope.Envelope, scrub scrubber) (envelope.Envelope, error) {
	var kept envelope.Envelope
	for i, answer := range h.read(ctx, t, facets, AtDispatch, time.Time{}) {
		facet := facets[i]
		if facet.Kind == envelope.Probe || facet.Kind == envelope.Condition {
			facet.Name = scrub.line(facet.Name)
		}
		if errors.Is(answer.err, task.ErrAbsent) && !facet.Declared {
			continue
		}
		if err := refusal(t, facet, answer); err != nil {
			return nil, err
		}
		facet.Baseline = answer.scrubbed(facet, scrub)
		facet.Baseline.Value = ""
		kept = append(kept, facet)
	}
	return kept, nil
}

// ErrKeyUnset is in the refusal of a task that depends on a key with no value.
var ErrKeyUnset = errors.New("set it first")

// refusal catches a contract that could only mislead.
func refusal(t task.Task, facet envelope.Facet, answer answer) error {
	switch {
	case task.IsRefused(answer.err):
		return answer.err
	case errors.Is(answer.err, task.ErrAbsent):
		return task.Refuse(fmt.Errorf("this worker has no source for %s: drop it from the contract", facet))
	case answer.err != nil:
		return nil
	case answer.reading.Digest == envelope.Unset:
		return task.Refuse(fmt.Errorf("%s is not set in session %s: %w", facet, t.Session, ErrKeyUnset))
	case facet.Kind == envelope.Condition && answer.reading.Digest == envelope.Holds(false).Digest:
		return task.Refuse(fmt.Errorf("%s is already false, so the result would be discarded: fix or drop it", facet))
	}
	return nil
}
