package eval

import (
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func example(tb testing.TB) string {
	tb.Helper()
	data, err := os.ReadFile("../../../examples/eval/empty-room.yaml")
	require.NoError(tb, err)
	return string(data)
}

func TestFaultsAreNamedWithTheirLine(t *testing.T) {
	for line, fault := range map[string]string{
		"expct: x":                                `unknown key "expct" in a scenario`,
		"run: {dpends: doc}":                      `unknown key "dpends" in run`,
		"run: --depends doc":                      "run must be a map",
		"run: {max-age: 5}":                       `max-age: "5" is not a duration`,
		"run: {no_workspace: maybe}":              `no_workspace is "maybe"`,
		"run: {apply: [a, b]}":                    "apply takes one value",
		"run: {dir: ../elsewhere}":                "dir must lie inside",
		"check: ! test -e a":                      "a value starts with !",
		"change: [touch a]":                       "a step starts with sh",
		"change: [{sh: a, clear: true}]":          `"clear" cannot share a step with sh`,
		"change: [{}]":                            "this step does nothing",
		"change: [sh: ]":                          "sh is empty",
		"change: [set: {doc: {a: 1}}]":            "doc must be text",
		"change: [set: {doc: }]":                  "doc has no value",
		"change: [set: {a: 1, a: 2}]":             `set: line 4: mapping key "a" already defined`,
		"change: [finish: other]":                 `no task named "other"`,
		"change: [finish: main, finish: main]":    `no task named "main"`,
		"change: [{run: {}, name: main}]":         `the name "main" is taken`,
		"change: [{run: {}, expect: stale}]":      `expect is "stale"`,
		"change: [{run: {}, expect: {apply: x}}]": `apply is "x"`,
		"change: [{run: {}, expect: {verdict: discard, apply: skipped}}]": "expect has an apply state",
		"change: [run: {depends: a, requires: a}]":                        `key "a" is in both`,
		"change: [" + strings.Repeat("clear: true,", maxItems+1) + "]":    "change has 201 entries",
	} {
		_, err := parse("a.yaml", []byte("scenarios:\n  - name: one\n    expect: discard\n    "+line))
		assert.ErrorContains(t, err, "a.yaml:4: "+fault, line)
	}
	for text, fault := range map[string]string{
		"# nothing\n": "a.yaml is empty", "scenarios: []": "a.yaml:1: there are no scenarios", "- name: one": "a.yaml:1: the file must be a map",
		"scenarios:\n  - name: one": "a.yaml:2: this scenario has no expect", "scenarios:\n\t- x": "line 2", "a: \xff": "UTF-8",
	} {
		_, err := parse("a.yaml", []byte(text))
		assert.ErrorContains(t, err, fault, text)
	}
}

func TestValuesStayAsTyped(t *testing.T) {
	suites, err := parse("a.yaml", []byte(`
run: &shared {depends: doc, apply: a}
scenarios:
  - {name: one, setup: {set: {a: 007, b: 1.10, c: no, d: ""}}, run: {<<: *shared, depends: [a, b], apply: ~}, expect: Advisory}
---
scenarios: {name: two, expect: discard}`))
	require.NoError(t, err)
	require.Len(t, suites, 2)
	steps := suites[0].scenarios[0].steps
	assert.Equal(t, map[string]string{"a": "007", "b": "1.10", "c": "no", "d": ""}, steps[0].session.Set)
	assert.Empty(t, steps[1].dispatch.spec.Delivery.Apply)
	assert.Equal(t, []string{mainTask}, steps[2].finish)
}

func TestFilesFromWindowsReadLikeCleanOnes(t *testing.T) {
	clean := example(t)
	want, err := parse("a.yaml", []byte(clean))
	require.NoError(t, err)
	windows := "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune(windows)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, data := range [][]byte{[]byte(windows), wide} {
		got, err := parse("a.yaml", data)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(example(f))
	f.Add("kinds: &a {k: *a}\nscenarios: &s [{name: a, expect: *s, change: *s, run: {<<: *a}}]")
	f.Fuzz(func(t *testing.T, text string) {
		suites, err := parse("a.yaml", []byte(text))
		if err != nil {
			require.Contains(t, err.Error(), "a.yaml")
			return
		}
		for _, suite := range suites {
			require.NotEmpty(t, suite.scenarios)
			for _, s := range suite.scenarios {
				require.NotEmpty(t, s.steps)
			}
		}
	})
}
