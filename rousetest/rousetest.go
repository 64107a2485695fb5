// Package rousetest scores a host's gate in go test, with the scenario files of
// starter eval. It runs the plugin's own steps on the host's sources, classifier
// and applier, and needs no Temporal server.
package rousetest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/front/eval"
	"github.com/rouse/rouse/store/sqlite"
	"github.com/rouse/rouse/task"
)

// Gate is what is scored, in the state in which each scenario starts.
type Gate struct {
	// Host gives its Sources, Classifier, ClassifierTimeout and Applier. Each
	// scenario has an empty store of its own. With no Applier, an apply writes nothing.
	Host rouse.Host
	// Kinds are the host's contracts, by name in lower case. A file's own kind of the same name wins.
	Kinds map[string]task.Contract
	// Set carries out the steps set and unset, the latter with nil, for a host
	// whose source of keys reads its own state. They also go to the store.
	Set func(session task.SessionID, key string, value *string) error
}

// Report holds the figures that starter eval prints, and every result.
type Report = eval.Report

// Check fails the test if the gate misses in any scenario. It logs the figures.
func Check(tb testing.TB, newGate func() Gate, files ...string) {
	tb.Helper()
	report := Score(tb, newGate, files...)
	var text strings.Builder
	report.Print(&text)
	if report.Misses > 0 {
		tb.Errorf("the gate missed:\n%s", &text)
	} else {
		tb.Logf("\n%s", &text)
	}
}

// Score plays each scenario on a new gate. It fails the test only for a file that it cannot read.
func Score(tb testing.TB, newGate func() Gate, files ...string) Report {
	tb.Helper()
	require.NotEmpty(tb, files, "name at least one scenario file")
	suites, err := eval.Load(files)
	require.NoError(tb, err)
	var results []eval.Result
	for _, suite := range suites {
		origin, text, err := suite.Config()
		require.NoError(tb, err)
		kinds, err := config.Parse(origin.String(), text)
		require.NoError(tb, err)
		for _, scenario := range suite.Scenarios() {
			w := &world{Gate: newGate(), fileKinds: kinds, fileDir: suite.Dir(), dir: tb.TempDir(), results: tb.TempDir(), tasks: map[string]task.Task{}}
			store, err := sqlite.Open(tb.Context(), filepath.Join(tb.TempDir(), "store"))
			require.NoError(tb, err)
			w.Host.Store, w.Host.Values = store, nil
			if w.Host.Applier == nil {
				w.Host.Applier = idleApplier{}
			}
			results = append(results, scenario.PlayIn(tb.Context(), w)...)
			require.NoError(tb, store.Close())
		}
	}
	return eval.Score(results)
}
