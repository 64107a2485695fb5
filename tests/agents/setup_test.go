package agents

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/setup"
	"github.com/rouse/rouse/tests/rig"
)

// bareUser has only these programs on the PATH, so no agent of this machine is found.
func bareUser(t *testing.T, programs ...string) *rig.Home {
	t.Helper()
	h := rig.New(t)
	require.NoError(t, os.Mkdir(h.Path("bin"), 0o700))
	for _, name := range append(programs, "cat", "chmod", "mktemp", "mv", "tee") {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, h.Path("bin", name)))
	}
	return h.With("PATH=" + h.Path("bin"))
}

func usersFiles(h *rig.Home) map[string]string {
	files := map[string]string{}
	require.NoError(h.T, filepath.WalkDir(h.Path("user"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = h.Read(path)
		}
		return err
	}))
	return files
}

type setupResult struct {
	Agents []agents.Name
	DryRun bool `json:"dry_run"`
	setup.Plan
}

func TestSetupAddsAndRemoves(t *testing.T) {
	t.Parallel()
	h := bareUser(t)
	assert.Contains(t, h.Must("setup").Stderr, "No agent was found")
	settings := h.Write(h.Path("user", ".claude", "settings.json"), "{\n  \"model\": \"mine\"\n}\n")
	h.Write(h.Path("bin", "codex"), "#!/bin/sh\nexit 1\n")
	before := usersFiles(h)

	planned := rig.JSON[setupResult](h, "setup", "--dry-run", "--service")
	assert.True(t, planned.DryRun)
	assert.Equal(t, []agents.Name{agents.Claude, agents.Codex}, planned.Agents)
	assert.Equal(t, before, usersFiles(h))

	first := h.Must("setup")
	assert.Contains(t, first.Stdout, "add the hooks: "+settings)
	assert.Contains(t, first.Stdout, "outside Codex's sandbox")
	assert.Contains(t, first.Stderr, "starter setup --service")
	assert.Contains(t, h.Read(settings), `"model": "mine"`)
	assert.Contains(t, h.Read(settings), filepath.Join(rig.Bin, "starter")+" hook")
	assert.Equal(t, "Nothing to change.\n", h.Must("setup", "claude", "Codex", "claude").Stdout)

	service := rig.JSON[setupResult](h.With("A_TOKEN=made-up-token"), "setup", "--service").Changes
	require.Len(t, service, 1)
	assert.Contains(t, h.Read(service[0].Path), filepath.Join(rig.Bin, "worker"))
	assert.Contains(t, h.Read(service[0].Path), h.State)
	assert.NotContains(t, h.Read(service[0].Path), "made-up-token")
	assert.NotContains(t, h.Must("setup").Stderr, "--service")

	for _, change := range rig.JSON[setupResult](h, "setup", "--remove", "codex").Changes {
		assert.Equal(t, agents.Codex, change.Agent)
	}
	assert.Len(t, rig.JSON[setupResult](h, "setup", "--remove", "--service", "--dry-run").Changes, 1)
	h.Must("setup", "--remove")
	assert.Equal(t, before, usersFiles(h))
	assert.NoDirExists(t, h.State)
}

func TestSetupRefusesWhatItCannotDo(t *testing.T) {
	t.Parallel()
	h := bareUser(t)
	unknown := h.Starter("setup", "claude", "clippy")
	assert.Equal(t, 64, unknown.Code)
	assert.Contains(t, unknown.Stderr, `unknown agent "clippy"`)
	assert.Equal(t, 64, h.With("HOME=").Starter("setup", "claude").Code)
	assert.Empty(t, usersFiles(h))

	damaged := h.Write(h.Path("user", ".claude", "settings.json"), `{"model": `)
	dangling := h.Path("user", ".claude.json")
	require.NoError(t, os.Symlink(h.Path("gone", "file"), dangling))
	result := h.Starter("setup", "claude")
	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stdout, "FAILED: "+damaged)
	assert.Contains(t, result.Stdout, "FAILED: cannot add the MCP server: "+dangling)
	assert.Contains(t, result.Stdout, "add the skill")
	assert.Equal(t, `{"model": `, h.Read(damaged))
}
