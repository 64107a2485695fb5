package generated

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/admission"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// memory stands in for the sources: it reads a scenario's bytes without git,
// processes or a worker. All that lies above the sources is the real gate.
type memory struct {
	*scenario
	// targets holds the names that the gate gives to what other tasks have applied
	// to, each with the first place in the history at which one has.
	targets map[string]int
}

func (memory) Apply(context.Context, task.Task, parts.Gate) error { return errors.ErrUnsupported }

func (m memory) Read(_ context.Context, q parts.Query) (envelope.Reading, error) {
	past := m.history
	if q.Moment == parts.AtDispatch {
		past = past[:1]
	} else if q.Moment != parts.AtReading {
		past = past[:m.end()+1]
	}
	w := past[len(past)-1]
	switch q.Facet.Kind {
	case envelope.Workspace:
		return envelope.Of(workspaceBytes(past[:min(len(past), m.end()+1)], w, q.Task.Contract.Watch)), nil
	case envelope.Key:
		if v, set := w.keys[q.Facet.Name]; set {
			return envelope.Of(v.text), nil
		}
		return envelope.Reading{Digest: envelope.Unset}, nil
	case envelope.Probe:
		if w.probeDown {
			return envelope.Reading{}, errors.New("the service is down")
		}
		return envelope.Of(w.fare + w.probeNoise), nil
	case envelope.Condition:
		if w.checkBroken {
			return envelope.Reading{}, errors.New("it crashed")
		}
		return envelope.Holds(w.wanted), nil
	case envelope.Latest:
		return envelope.Of(fmt.Sprint(slices.Contains(w.newerKeys, q.Facet.Name))), nil
	case envelope.Target:
		return envelope.Of(fmt.Sprint(m.targets[q.Facet.Name] > 0 && m.targets[q.Facet.Name] < len(past))), nil
	}
	return envelope.Of(map[envelope.Kind]string{envelope.Conversation: fmt.Sprint(w.clears), envelope.Prompt: fmt.Sprint(w.prompts), envelope.Branch: w.branch}[q.Facet.Kind]), nil
}

// workspaceBytes lists the files at the run's end and now, and each version that the first files have had.
func workspaceBytes(run []world, now world, watch []string) string {
	lines := map[string]bool{}
	for _, w := range []world{run[len(run)-1], now} {
		for name, f := range w.files {
			lines[fmt.Sprint(name, f)] = true
		}
	}
	for _, w := range append(slices.Clone(run), now) {
		for name := range run[0].files {
			lines[fmt.Sprint(name, w.files[name])] = true
		}
	}
	for _, name := range now.misread {
		lines[name] = true
	}
	maps.DeleteFunc(lines, func(line string, _ bool) bool { return len(watch) > 0 && !strings.HasPrefix(line, watch[0]+"/") })
	return strings.Join(slices.Sorted(maps.Keys(lines)), "\n")
}

func (c contract) spec(t *testing.T) task.Spec {
	t.Helper()
	spec := task.Spec{ID: "t", Argv: []string{"true"}, Session: "s", Delivery: task.Delivery{Target: c.target},
		Contract: task.Contract{NoWorkspace: c.noWorkspace, Depends: c.depends, Requires: c.requires, Key: c.key}}
	if c.watchSrc {
		spec.Contract.Watch = []string{"src"}
	}
	if c.probe {
		spec.Contract.Probes = []string{probeLine}
	}
	if c.onlyIf {
		spec.Contract.OnlyIf = []string{onlyIfLine}
	}
	if c.apply {
		spec.Delivery.Apply = applyLine
	}
	if c.maxAge != "" {
		require.NoError(t, spec.Contract.MaxAge.UnmarshalText([]byte(c.maxAge)))
	}
	return spec
}

// sabotage replaces one source with a faulty one.
type sabotage struct {
	kind envelope.Kind
	read func(envelope.Reading, error) (envelope.Reading, error)
}

func admit(t *testing.T, m memory, c contract, fault sabotage) (task.Task, parts.Host) {
	t.Helper()
	host := parts.Host{Applier: m, Sources: map[envelope.Kind]parts.Source{}}
	for _, kind := range []envelope.Kind{
		envelope.Workspace, envelope.Key, envelope.Probe, envelope.Condition, envelope.Latest,
		envelope.Conversation, envelope.Branch, envelope.Prompt, envelope.Target,
	} {
		host.Sources[kind] = m
	}
	if fault.read != nil {
		host.Sources[fault.kind] = parts.SourceFunc(func(ctx context.Context, q parts.Query) (envelope.Reading, error) {
			return fault.read(m.Read(ctx, q))
		})
	}
	admitted, err := admission.Prepare(t.Context(), engine.New(host), c.spec(t))
	require.NoError(t, err, m.name)
	return admitted, host
}

// judgeInMemory runs the gate's own steps: Admit, Rehash and Classify, and Reread after a later change.
func judgeInMemory(t *testing.T, s *scenario, fault sabotage) envelope.Class {
	t.Helper()
	m := memory{scenario: s, targets: map[string]int{}}
	for _, other := range slices.Backward(s.applies) {
		applied, _ := admit(t, memory{scenario: &scenario{history: []world{other.asked}}}, other.contract, sabotage{})
		for _, target := range applied.Targets() {
			m.targets[target] = other.at
		}
	}
	admitted, host := admit(t, m, s.contract, fault)
	admitted.CreatedAt = admitted.CreatedAt.Add(-time.Second)
	steps := activities.New(host)
	rehashed, err := steps.Rehash(t.Context(), admitted)
	require.NoError(t, err)
	verdict, err := steps.Classify(t.Context(), admitted, rehashed)
	require.NoError(t, err)
	if s.laterSteps == 0 {
		return verdict.Class
	}
	admitted.Verdict = &verdict
	if s.contract.apply {
		admitted.Apply = map[envelope.Class]*task.Apply{
			applicable: {State: task.ApplyApplied}, advisory: {State: task.ApplyPending, HeldFor: verdict.Reasons}, discard: {State: task.ApplySkipped},
		}[verdict.Class]
	}
	return gate.Reread(t.Context(), engine.New(host), admitted, time.Now()).Verdict.Class
}
