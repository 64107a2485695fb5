package docs

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/notify"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func parseConfig(t *testing.T, example string) config.Config {
	t.Helper()
	parsed, err := config.Parse("/config.yaml", []byte(example))
	require.NoError(t, err, example)
	return parsed
}

// Every YAML block is a config or a scenario file. Nothing is sent to the channels.
func TestYAMLExamplesAreAccepted(t *testing.T) {
	var configs, scenarioFiles int
	for _, page := range pages(t) {
		for _, example := range blocks(read(t, page), "yaml") {
			if strings.Contains(example, "\nscenarios:") {
				play(t, example)
				scenarioFiles++
				continue
			}
			for _, channel := range parseConfig(t, example).Notify {
				if channel.URL != "" {
					assert.NoError(t, notify.URL(channel.URL).Check(), "%s: %s", page, channel.URL)
				}
			}
			configs++
		}
	}
	require.Positive(t, configs)
	require.Positive(t, scenarioFiles)
}

func play(t *testing.T, scenarios string) {
	t.Helper()
	h := rig.New(t)
	file := h.Write("scenarios.yaml", scenarios)
	var result rig.Result
	judged(t, func() string {
		result = h.Starter("eval", "--json", file)
		return result.Stdout
	})
	require.Zero(t, result.Code, "%s%s", result.Stdout, result.Stderr)
}

// tests/gate plays that file.
func TestTheContractsShownAreThoseThatArePlayed(t *testing.T) {
	kinds := func(text string) (all []map[string]config.Kind) {
		for _, example := range regexp.MustCompile(`(?m)^kinds:\n(  .*\n)+`).FindAllString(text, -1) {
			all = append(all, parseConfig(t, example).Kinds)
		}
		return all
	}
	shown := kinds(read(t, "docs/product/eval.md"))
	require.NotEmpty(t, shown)
	require.Equal(t, kinds(read(t, "examples/eval/contracts.yaml")), shown)
}

func keysOf(shape reflect.Type) (keys []string) {
	switch shape.Kind() {
	case reflect.Slice, reflect.Map, reflect.Pointer:
		return keysOf(shape.Elem())
	case reflect.Struct:
		for field := range shape.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "-" {
				keys = append(append(keys, key), keysOf(field.Type)...)
			}
		}
		return keys
	default:
		return nil
	}
}

func TestTheConfigPageHasEveryKey(t *testing.T) {
	example := blocks(read(t, "docs/operate/config.md"), "yaml")[0]
	for _, key := range keysOf(reflect.TypeFor[config.Config]()) {
		// A kind's name is its key under kinds, and only a task can have matched one, or have a push. The key rewrites is read only to say that it is gone.
		if !slices.Contains([]string{"", "kind", "matched", "push", "rewrites"}, key) {
			assert.Regexp(t, fmt.Sprintf(`\b%s:`, key), example)
		}
	}
}

func TestTheConfigPageShowsTheDefaults(t *testing.T) {
	shown, defaults := parseConfig(t, blocks(read(t, "docs/operate/config.md"), "yaml")[0]), parseConfig(t, "notify: [desktop: true]")
	shown.Report.Command, shown.Wake.Command = nil, nil
	assert.Equal(t, defaults.Report, shown.Report)
	assert.Equal(t, defaults.Wake, shown.Wake)
	assert.Equal(t, defaults.Notify[0].Timeout, shown.Notify[0].Timeout)
	assert.Equal(t, defaults.Limits, shown.Limits)
	assert.Equal(t, defaults.Parallel, shown.Parallel)
	assert.Equal(t, defaults.LogCap, shown.LogCap)
	assert.Equal(t, defaults.Retention, shown.Retention)
}

func decodes[T any](t *testing.T, example string) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(example))
	decoder.DisallowUnknownFields()
	assert.NoError(t, decoder.Decode(new(T)), example)
}

func TestJSONExamplesFitTheirTypes(t *testing.T) {
	for _, page := range pages(t) {
		for _, example := range blocks(read(t, page), "json") {
			assert.True(t, json.Valid([]byte(example)), "%s: %s", page, example)
		}
	}
	decodes[task.Task](t, blocks(read(t, "docs/agents/jobs.md"), "json")[0])
	decodes[task.Task](t, blocks(read(t, "docs/product/temporal.md"), "json")[0])
	decodes[api.RunRequest](t, blocks(read(t, "docs/product/http.md"), "json")[0])
	decodes[agents.Wake](t, blocks(read(t, "docs/agents/waking.md"), "json")[0])
}

// go test compiles and runs these files.
func TestGoSnippetsComeFromTheExamples(t *testing.T) {
	unindented := func(code string) string { return strings.ReplaceAll(code, "\t", "") }
	var snippets []string
	for _, page := range pages(t) {
		snippets = append(snippets, blocks(read(t, page), "go")...)
	}
	require.NotEmpty(t, snippets)
	code := []string{read(t, "tests/plugin/example_test.go")}
	examples, err := fs.Glob(os.DirFS(rig.Root()), "examples/*/*.go")
	require.NoError(t, err)
	for _, file := range examples {
		code = append(code, read(t, file))
	}
	for _, snippet := range snippets {
		assert.True(t, strings.Contains(unindented(strings.Join(code, "")), unindented(snippet)), snippet)
	}
}
