package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/tail"
	"github.com/rouse/rouse/task"
)

const (
	// SnapshotBudget is how long the baseline may take. A facet that is not
	// read by then makes the verdict advisory.
	SnapshotBudget = 30 * time.Second
	maxTitleBytes  = 120
)

// Snapshot returns the baseline that dispatch took, so a retry cannot move it.
// It takes one only for a task that was started without.
func (s *Steps) Snapshot(ctx context.Context, t task.Task) (task.Task, error) {
	if !t.CreatedAt.IsZero() {
		return t, nil
	}
	defer heartbeat(ctx)()
	// The host is asked first, so that it can claim the ID of a spec that is refused anyway.
	spec, err := t.Spec, t.ID.Validate()
	if err != nil {
		err = task.Refuse(err)
	} else if s.host.Admit != nil {
		spec, err = s.host.Admit(ctx, t)
	}
	var admitted task.Task
	if err == nil {
		admitted, err = Admit(ctx, s.host, spec)
		admitted.Workflow = t.Workflow
	}
	return admitted, s.host.scrubber(t.ID).failure(err)
}

// ErrIDTaken is Host.Admit's answer for an ID that another task has. The refused
// task then gets an ID of its own, so that its notice is not taken for a repeat.
var ErrIDTaken = errors.New("another task has this ID")

// IDTaken is ErrIDTaken's type in Temporal.
const IDTaken = "IDTaken"

// Admit checks a spec and takes its baseline. It gives a *task.RefusedError for
// a spec that cannot work.
func Admit(ctx context.Context, host Host, spec task.Spec) (task.Task, error) {
	if err := spec.Validate(); err != nil {
		return task.Task{}, err
	}
	if spec.Delivery.Apply != "" && host.Applier == nil {
		return task.Task{}, task.Refuse(errors.New("this worker has no applier: drop apply, or give the plugin one"))
	}
	if len(spec.After) > 0 && host.Scheduler == nil {
		return task.Task{}, task.Refuse(errors.New("this worker has no scheduler: drop after, or give the plugin one"))
	}
	ctx, cancel := context.WithTimeout(ctx, SnapshotBudget)
	defer cancel()

	t := task.Task{Spec: spec, State: task.Queued, CreatedAt: time.Now().UTC(), Waits: len(spec.After) > 0}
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

func title(spec task.Spec, scrub scrubber) string {
	text := cmp.Or(strings.TrimSpace(spec.Title), spec.CommandLine(scrub().MaskArgv(spec.Argv)))
	return tail.Line(scrub().Clean(text), maxTitleBytes)
}

func (h Host) baseline(ctx context.Context, t task.Task, facets envelope.Envelope, scrub scrubber) (envelope.Envelope, error) {
	var kept envelope.Envelope
	for i, answer := range h.read(ctx, t, facets, AtDispatch) {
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
		return task.Refuse(fmt.Errorf("%s is not set in session %s: set it first (starter session set SESSION KEY=VALUE)", facet, t.Session))
	case facet.Kind == envelope.Condition && answer.reading.Digest == envelope.Holds(false).Digest:
		return task.Refuse(fmt.Errorf("%s is already false, so the result would be discarded: fix or drop it", facet))
	}
	return nil
}
