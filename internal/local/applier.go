package local

import (
	"cmp"
	"context"
	"time"

	"github.com/google/renameio/v2"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/apply"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// applyTimeout is how long an apply may hold its target.
const applyTimeout = 10 * time.Minute

// ApplyInput is what an apply command gets on stdin, and an apply address as its body.
type ApplyInput struct {
	ID task.ID `json:"id"`
	// Accepted is set when a person has overridden an advisory verdict.
	Accepted bool `json:"accepted"`
	// Keys holds the session keys as the gate has just read them, and Probes the
	// probes' output in the contract's order. Write only if they still hold.
	Keys   map[string]string `json:"keys"`
	Probes []string          `json:"probes,omitempty"`
	// Result is the whole of ROUSE_RESULT, unmasked. A command reads the file instead.
	Result string    `json:"result,omitempty"`
	Task   task.Task `json:"task"`
}

// Apply implements parts.Applier. For a host with no store, it keeps the locks and the claim in files.
func (m *Machine) Apply(ctx context.Context, t task.Task, gate parts.Gate) error {
	var token string
	// The owner's own task may apply to any address, which must not learn the token.
	if t.Origin != task.FromStarter && m.options.ApplyToken != nil {
		token = m.options.ApplyToken()
	}
	if m.isShared() {
		// A result may wait for days, and this replica may not be the one that allowed its task.
		if err := m.allow(task.Spec{Delivery: t.Delivery}); err != nil {
			return task.Permanent(err)
		}
		if t.Delivery.AppliesOverHTTP() {
			return pastGate(ctx, gate, func(ctx context.Context, input ApplyInput) error {
				return post(ctx, t.Delivery.Apply, token, input, t.Result)
			})
		}
		// With a placement, load checks that the directory is this very task's, and not an expired one's with its result.
		t.Placement = cmp.Or(t.Placement, &task.Placement{})
	}
	job, err := m.load(t)
	if err != nil {
		return err
	}
	write := func(ctx context.Context, t task.Task, gate parts.Gate) error { return job.apply(ctx, t, gate, token) }
	// A claim in a file may be from before the host had a store.
	if apply.ClaimsKept(ctx) && !job.dir.Has(home.ApplyClaim) {
		return write(ctx, t, gate)
	}
	return apply.Once(ctx, fileClaims{m}, t, gate, write)
}

func (j job) apply(ctx context.Context, t task.Task, gate parts.Gate, token string) error {
	if t.Result != "" && !j.dir.Has(home.ResultFile) {
		// The job ran elsewhere, and the plugin has passed on its exact result.
		if err := renameio.WriteFile(j.dir.Path(home.ResultFile), []byte(t.Result), home.FileMode, renameio.WithTempDir(j.dir.Path())); err != nil {
			return err
		}
	}
	if j.spec.Delivery.NeedsResult() && !j.dir.Has(home.ResultFile) {
		return engine.NoResult(task.NoResultToApply)
	}
	if j.spec.Delivery.AppliesOverHTTP() {
		return pastGate(ctx, gate, func(ctx context.Context, input ApplyInput) error { return j.applyOverHTTP(ctx, input, token) })
	}
	restore := j.keepResult()
	return pastGate(ctx, gate, func(ctx context.Context, input ApplyInput) error {
		err := j.applyByCommand(ctx, input)
		if err != nil {
			// If this fails too, the next try finds the result as the command left it, or none.
			_ = restore()
		}
		return err
	})
}

// pastGate writes if the gate says to proceed. From then on no cancel cuts the write short.
func pastGate(ctx context.Context, gate parts.Gate, write func(context.Context, ApplyInput) error) error {
	judgement := gate(ctx)
	if !judgement.Proceed {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), applyTimeout)
	defer cancel()
	return write(ctx, inputOf(judgement))
}

func inputOf(j parts.Judgement) ApplyInput {
	input := ApplyInput{ID: j.Task.ID, Accepted: j.Task.Apply.Accepted != nil, Keys: map[string]string{}, Task: j.Task.Public()}
	if !task.FitsInResult(input.Task.Result) {
		input.Task.Result = ""
	}
	for i, facet := range j.Task.Envelope {
		switch reading := j.Readings[i]; {
		case facet.Kind == envelope.Probe:
			input.Probes = append(input.Probes, reading.Value)
		case facet.Kind == envelope.Key && reading.Digest != envelope.Unset && reading.Doubt == "":
			input.Keys[facet.Name] = reading.Value
		}
	}
	return input
}
