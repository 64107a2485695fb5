package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/home"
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

// applyRecord is how an apply ended, kept for a step that is repeated.
type applyRecord struct {
	Failure string `json:"failure,omitempty"`
	Unknown bool   `json:"unknown,omitempty"`
}

// Apply implements rouse.Applier.
func (m *Machine) Apply(ctx context.Context, t task.Task, gate rouse.Gate) error {
	job, err := m.load(t)
	if err != nil {
		return err
	}
	unlock, err := m.lockTargets(ctx, t)
	if err != nil {
		return err
	}
	defer unlock()
	if job.dir.Has(home.ApplyClaim) {
		return m.earlierAnswer(job.dir, t)
	}
	// `cat "$ROUSE_RESULT" > file` would empty the file before it failed.
	if strings.Contains(job.spec.Delivery.Apply, "ROUSE_RESULT") && !job.dir.Has(home.ResultFile) {
		return errors.New("it was not run, as it needs $ROUSE_RESULT and the job wrote no such file: have the job write its result there")
	}
	judgement := gate(ctx)
	if !judgement.Proceed {
		return nil
	}
	if won, err := job.dir.Claim(home.ApplyClaim); err != nil || !won {
		return errors.Join(errors.New("the apply could not be claimed, so it did not run"), err)
	}
	if err = m.noteTurn(t, began); err == nil {
		// A worker that is stopping must not cut an apply in half.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), applyTimeout)
		defer cancel()
		err = job.apply(ctx, inputOf(judgement))
	}
	m.conclude(job.dir, t, err)
	return err
}

func (j job) apply(ctx context.Context, input ApplyInput) error {
	if j.spec.Delivery.AppliesOverHTTP() {
		return j.applyOverHTTP(ctx, input)
	}
	return j.applyByCommand(ctx, input)
}

// conclude records the end. Where it cannot, the claim alone remains, and a
// repeated step reports the apply as unknown.
func (m *Machine) conclude(dir home.TaskDir, t task.Task, answer error) {
	if errors.Is(answer, rouse.ErrConflict) {
		if m.noteTurn(t, undone) == nil {
			_ = os.Remove(dir.Path(home.ApplyClaim))
		}
		return
	}
	record := applyRecord{Unknown: errors.Is(answer, rouse.ErrCutShort)}
	if answer != nil {
		record.Failure = answer.Error()
	}
	_ = m.noteTurn(t, ended)
	_ = home.Publish(dir, home.ApplyFile, record)
}

func (m *Machine) earlierAnswer(dir home.TaskDir, t task.Task) error {
	record, err := home.Read[applyRecord](dir, home.ApplyFile)
	switch {
	case err != nil:
		m.conclude(dir, t, rouse.ErrCutShort)
		return fmt.Errorf("the worker stopped while it ran, and %w", rouse.ErrCutShort)
	case record.Unknown:
		return rouse.ErrCutShort
	case record.Failure != "":
		return errors.New(record.Failure)
	}
	return nil
}

func inputOf(j rouse.Judgement) ApplyInput {
	input := ApplyInput{ID: j.Task.ID, Accepted: j.Task.Apply.Accepted != nil, Keys: map[string]string{}, Task: j.Task}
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
