package gate

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/front/eval"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// evaluator returns a user whose eval must leave no file and no process behind.
func evaluator(t *testing.T) *rig.Home {
	t.Helper()
	h := rig.New(t)
	temp := h.Path("tmp")
	require.NoError(t, os.Mkdir(temp, 0o700))
	t.Cleanup(func() {
		left, _ := os.ReadDir(temp)
		assert.Empty(t, left)
		if !h.Exists(h.Path("home")) {
			return
		}
		throwaway := *h
		throwaway.State = h.Read(h.Path("home"))
		rig.Eventually(t, "the throwaway home's processes to end", func() bool { return len(throwaway.Processes()) == 0 })
	})
	return h.With("TMPDIR="+temp, "SCRATCH="+h.Scratch)
}

const noteHome = `setup: [sh: 'printf %s "$ROUSE_HOME" >"$SCRATCH/home"; sleep 600 >/dev/null 2>&1 &']` + "\n"

func TestEvalExamples(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(rig.Root(), "examples/eval/*.yaml"))
	require.NoError(t, err)
	h := evaluator(t)
	report := rig.JSON[eval.Report](h, append([]string{"eval"}, files...)...)
	assert.GreaterOrEqual(t, report.Completions, 9)
	for _, result := range report.Results {
		assert.Empty(t, result.Miss, "%+v", result)
	}
	assert.NoDirExists(t, h.State)
}

func TestEvalNamesEachMiss(t *testing.T) {
	h := evaluator(t)
	h.Write("a.yaml", noteHome+`scenarios:
  - {name: narrow, type: edit, expect: advisory}
  - {name: wide, type: edit, change: [clear: true], expect: applicable}
  - {name: harsh, type: edit, run: {key: k}, change: [run: {key: k}], expect: advisory}
  - {name: right, type: edit, run: {job: 'sleep 600 &'}, expect: applicable}
  - {name: mild, change: [clear: true], expect: discard}
  - {name: words, change: [clear: true], expect: {verdict: advisory, reasons: a.go}}
  - {name: state, run: {probe: 'true', apply: 'false'}, expect: {verdict: applicable, apply: applied}}
  - {name: check, expect: applicable, check: test -e nothing}
  - {name: step, change: [sh: echo oops >&2; false; true], expect: applicable}
  - {name: refused, run: {depends: doc}, expect: applicable}
`)
	result := h.Starter("eval", "a.yaml")
	assert.Equal(t, 1, result.Code)
	for _, line := range []string{
		`a.yaml:3: narrow: false apply: expected advisory, got applicable`, `a.yaml:4: wide: needless advisory: .*cleared`,
		`a.yaml:5: harsh: false discard`, `a.yaml:7: mild: missed discard`, `a.yaml:8: words: wrong reasons`, `a.yaml:9: state: wrong apply state`,
		`a.yaml:10: check: failed check`, `a.yaml:11: step: broken scenario: .*oops`, `a.yaml:12: refused: broken scenario: .*doc is not set`,
		`edit +4( +250.0 per 1000 \(1\)){3} +0\n`, `all +8( +125.0 per 1000 \(1\)){3} +6\n`,
	} {
		assert.Regexp(t, line, result.Stdout)
	}
}

func TestEvalUsesTheUsersKindsAndTellsNobody(t *testing.T) {
	h := evaluator(t)
	h.Write(h.Path("lenient"), "#!/bin/sh\necho applicable\n")
	h.Configure("wake:\n  command: " + h.Recorder("notices") + "\nreport:\n  command: " + h.Recorder("notices") + "\nkinds:\n  summary: {depends: doc, classifier: [./lenient]}")
	h.Write("a.yaml", `scenarios:
  - name: typo
    setup: [set: {doc: thw}, sh: git init -q; starter run --wait -- true]
    run: {kind: summary, wake: true, report: true, notify: recorder, on: gpu, shell: true}
    change: [set: {doc: the}]
    expect: applicable`)
	// As in a git hook, on a machine that is set up for a cluster.
	h.With("GIT_DIR="+h.Path("own.git"), "TEMPORAL_NAMESPACE=production").Must("eval", "a.yaml")
	assert.NoDirExists(t, h.Path("own.git"))
	assert.Empty(t, rig.Recorded[task.Notice](h, "notices"))
	assert.NoDirExists(t, h.State)

	h.Write("b.yaml", "scenarios: [{name: a, expect: applicable}]\nkinds: {own: {max_age: soon}}")
	assert.Regexp(t, "b.yaml:2 .*soon", h.Starter("eval", "b.yaml").Stderr)

	h.Configure("kinds:\n  summary: {dpends: doc}")
	result := h.Starter("eval", "a.yaml")
	assert.Equal(t, 64, result.Code)
	assert.Regexp(t, h.Config+".*dpends", result.Stderr)
}

func TestEvalStopsCleanly(t *testing.T) {
	const hang = `'touch "$SCRATCH/hung"; sleep 600'`
	for where, scenario := range map[string]string{
		"a step": "change: [sh: " + hang + "]", "the job": "run: {job: " + hang + "}",
		"a probe": "run: {probe: " + hang + "}", "the apply": "run: {max-age: 1h, apply: " + hang + "}",
	} {
		t.Run("Ctrl-C in "+where, func(t *testing.T) {
			h := evaluator(t)
			cmd := h.Command("eval", h.Write("a.yaml", noteHome+"scenarios: [{name: hang, expect: applicable, "+scenario+"}]"))
			require.NoError(t, cmd.Start())
			rig.Eventually(t, "the line to hang", func() bool { return h.Exists(h.Path("hung")) })
			require.NoError(t, cmd.Process.Signal(syscall.SIGINT))
			require.EqualError(t, cmd.Wait(), "exit status 130")
		})
	}
	t.Run("a time-out", func(t *testing.T) {
		h := evaluator(t)
		result := h.Starter("eval", "--timeout", "300ms", h.Write("a.yaml", "scenarios: [{name: hang, expect: applicable, change: [sh: sleep 600]}]"))
		assert.Equal(t, 1, result.Code)
		assert.Contains(t, result.Stdout, "it took over 300ms")
	})
}
