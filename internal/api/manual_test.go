//go:build outside

package api_test

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// The shell blocks of docs/product/local-api.md run as one script. A line that starts with "#>" is what it must print.
func TestTheManualsExamplesWork(t *testing.T) {
	tools := filepath.Join(cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(os.Getenv("HOME"), ".cache", "rouse-tools")), "channels", "bin")
	require.FileExists(t, filepath.Join(tools, "jq"), "run .ci/install-channels")
	h := rig.New(t)
	h = h.With("PATH=" + tools + ":" + h.Env.Get("PATH"))

	var script, want strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(h.Read(rig.Root()+"/docs/product/local-api.md"), -1) {
		script.WriteString(block[1])
	}
	for line := range strings.Lines(script.String()) {
		if printed, ok := strings.CutPrefix(line, "#> "); ok {
			want.WriteString(printed)
		}
	}
	require.Contains(t, script.String(), "dispatch")
	require.Equal(t, want.String(), h.Shell(script.String()))

	repliesFitTheirSchemas(t, h)
}

// repliesFitTheirSchemas calls every endpoint in the file, about the task that the examples left.
func repliesFitTheirSchemas(t *testing.T, h *rig.Home) {
	t.Helper()
	type body struct {
		Content map[string]struct{ Schema *jsonschema.Schema }
	}
	var doc struct {
		Paths      map[string]map[string]struct{ Responses map[string]body }
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}
	file := strings.ReplaceAll(h.Read(rig.Root()+"/docs/openapi.json"), "#/components/schemas/", "#/$defs/")
	require.NoError(t, json.Unmarshal([]byte(file), &doc))

	call := func(path string) {
		reply, err := h.Client().IfRunning().Do(t.Context(), path, []byte(`{"id": "rename"}`))
		if err != nil && api.ErrorOf(err).Code == api.Refused {
			reply, err = h.Client().IfRunning().Do(t.Context(), path, nil)
		}
		if err != nil {
			require.NotEqual(t, api.Failed, api.ErrorOf(err).Code, "%s is not served: %v", path, err)
			return
		}
		defer reply.Close()
		raw, err := io.ReadAll(reply)
		require.NoError(t, err)
		if schema := doc.Paths[path]["post"].Responses["200"].Content["application/json"].Schema; schema != nil {
			schema.Defs = doc.Components.Schemas
			resolved, err := schema.Resolve(nil)
			require.NoError(t, err)
			var value any
			require.NoError(t, json.Unmarshal(raw, &value))
			require.NoError(t, resolved.Validate(value), "%s answered %s", path, raw)
		}
	}
	for path := range doc.Paths {
		if path != api.Stop.Path && !slices.Contains(api.OnNetworkOnly, path) {
			call(path)
		}
	}
	call(api.Stop.Path)
}
