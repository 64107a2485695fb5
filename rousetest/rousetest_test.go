package rousetest_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/rousetest"
	"github.com/rouse/rouse/task"
)

const scenarios = "testdata/editor.yaml"

// editor is a host's own state.
type editor map[string]string

func (e editor) Read(_ context.Context, q rouse.Query) (envelope.Reading, error) {
	if value, set := e[q.Facet.Name]; set {
		return envelope.Of(value), nil
	}
	return envelope.Reading{Digest: envelope.Unset}, nil
}

func (e editor) set(_ task.SessionID, key string, value *string) error {
	if delete(e, key); value != nil {
		e[key] = *value
	}
	return nil
}

func typosDoNotCount(_ context.Context, _ task.Task, changes []rouse.ValueChange) (envelope.Verdict, error) {
	for _, change := range changes {
		if change.Was == nil || change.Now == nil || strings.ReplaceAll(*change.Was, "Thw", "The") != *change.Now {
			return envelope.Verdict{Class: envelope.Advisory}, nil
		}
	}
	return envelope.Verdict{Class: envelope.Applicable}, nil
}

func newGate() rousetest.Gate {
	state := editor{}
	return rousetest.Gate{
		Host:  rouse.Host{Sources: map[envelope.Kind]rouse.Source{envelope.Key: state}, Classifier: rouse.ValueClassifier(typosDoNotCount)},
		Kinds: map[string]task.Contract{"summary": {Depends: []string{"doc", "text"}}},
		Set:   state.set,
	}
}

func TestASoundGatePasses(t *testing.T) { rousetest.Check(t, newGate, scenarios) }

func TestEachFaultShowsInItsRate(t *testing.T) {
	score := func(spoil func(*rousetest.Gate)) rousetest.Report {
		return rousetest.Score(t, func() rousetest.Gate {
			gate := newGate()
			spoil(&gate)
			return gate
		}, scenarios)
	}
	blind := score(func(g *rousetest.Gate) { g.Host.Sources[envelope.Key] = editor{"doc": "a", "text": "b"} })
	require.Equal(t, []int{7, 2}, []int{blind.Completions, blind.FalseApplies.Count})
	require.Equal(t, 1, score(func(g *rousetest.Gate) { g.Host.Classifier = nil }).NeedlessAdvisories.Count)
	require.Contains(t, score(func(g *rousetest.Gate) { g.Set = nil }).Results[0].Detail, "is not set")
	require.Contains(t, score(func(g *rousetest.Gate) { g.Host.Applier = failing{} }).Results[0].Detail, "got failed: cannot write Summary")
}

type failing struct{}

func (failing) Apply(ctx context.Context, t task.Task, gate rouse.Gate) error {
	gate(ctx)
	return fmt.Errorf("cannot write %s", t.Result)
}

type watched struct {
	testing.TB
	said string
}

func (w *watched) Errorf(format string, args ...any) { w.said = fmt.Sprintf(format, args...) }

func TestAMissFailsTheTestAndNamesItsLine(t *testing.T) {
	test := &watched{TB: t}
	rousetest.Check(test, func() rousetest.Gate { return rousetest.Gate{Kinds: newGate().Kinds} }, scenarios)
	require.Contains(t, test.said, "editor.yaml:15: fix a typo: needless advisory")
}
