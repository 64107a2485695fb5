//go:build outside

package docs

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

// newReader has a fresh home, and none of Rouse's variables. tests/sdk runs the guide for a product.
func newReader(t *testing.T) *rig.Home {
	t.Helper()
	tools := cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(os.Getenv("HOME"), ".cache", "rouse-tools"))
	require.FileExists(t, tools+"/bin/claude", "run .ci/install")
	h := rig.New(t)
	h.State = h.Path("user", ".local", "state", "rouse")
	require.NoError(t, os.Mkdir(h.Path("agents"), 0o700))
	require.NoError(t, os.Symlink(tools+"/bin/claude", h.Path("agents", "claude")))
	h.Env = h.With("ROUSE_HOME=", "ROUSE_CONFIG=", "PATH="+strings.Join([]string{rig.Bin, h.Path("agents"), tools + "/channels/bin", "/usr/bin", "/bin"}, ":")).Env
	return h
}

func TestTheGuideForAnAgent(t *testing.T) {
	steps := blocks(read(t, "docs/agents/guide.md"), "sh")
	says := []string{`claude`, `succeeded \(exit 0\): git status --short \[applicable\]`, `(?s)\[advisory\].*notes.txt was added`, `passed +current.*git diff --check`, `http://127.0.0.1:\d+/`}
	require.Len(t, steps, len(says))
	h := newReader(t)
	h.Repo(map[string]string{"main.go": "package main\n"})
	for i, step := range steps {
		assert.Regexp(t, says[i], h.Shell(step), step)
	}
	assert.FileExists(t, h.Path("user", ".claude", "settings.json"))
}

// The first block needs Docker. tests/cluster makes the same calls on two replicas with Compose's config.
func TestTheGuideForAnOperator(t *testing.T) {
	script := strings.Join(blocks(read(t, "docs/operate/guide.md"), "sh")[1:], "")
	script = regexp.MustCompile(`127.0.0.1:946[45]`).ReplaceAllString(script, rig.FreeAddress(t))
	h := newReader(t)
	printed := h.With("TMPDIR=" + h.Work).Shell("trap 'kill $!; wait' EXIT\n" + script)
	var want strings.Builder
	for _, line := range regexp.MustCompile(`(?m)^#> (.*\n)`).FindAllStringSubmatch(script, -1) {
		want.WriteString(line[1])
	}
	require.NotEmpty(t, want.String())
	assert.Regexp(t, `(?s)`+regexp.QuoteMeta(want.String())+`.*echo hello.*rouse_outcomes_total\S*succeeded\S* 1`, printed)
}
