//go:build outside

package lifetime

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

const inPIDNamespace = "unshare --pid --fork --mount-proc"

func TestNoWorkerStartsInANamespaceThatEndsWithTheCommand(t *testing.T) {
	t.Parallel()
	for name, sandbox := range map[string]string{
		"unshare":    inPIDNamespace,
		"bubblewrap": "bwrap --dev-bind / / --unshare-pid --proc /proc --new-session --die-with-parent",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			requireNoWorkerStartsIn(t, sandbox)
		})
	}
}

func TestNoWorkerStartsInCodexsSandbox(t *testing.T) {
	t.Parallel()
	userHome, err := os.UserHomeDir()
	require.NoError(t, err)
	codex := filepath.Join(cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(userHome, ".cache/rouse-tools")), "bin/codex")
	// With the network allowed, Codex sets no variable. The command calls no model.
	requireNoWorkerStartsIn(t, codex+` sandbox -c sandbox_mode=workspace-write -c sandbox_workspace_write.network_access=true`+
		` -c "sandbox_workspace_write.writable_roots=['${ROUSE_HOME%/*}']" --`)
}

func TestAPipeReachesTheJobWhoeverStartsItsSupervisor(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Must("daemon", "start")
	// The first ends all its processes with the command. The worker cannot give the second's namespace to a job.
	for _, caller := range []string{"bwrap --dev-bind / / --unshare-pid --proc /proc --new-session --die-with-parent", "unshare --mount"} {
		turn := h.Latch()
		started := bash(h, "echo piped | "+caller+" starter run --after "+string(h.Run("--shell", turn.Wait()))+" -- tr a-z A-Z")
		require.Zero(t, started.Code, started.Stderr)
		turn.Open()
		require.Contains(t, bash(h, "starter wait "+started.Stdout).Stdout, "PIPED", caller)
	}
}

func TestAWorkerStartsInAContainer(t *testing.T) {
	t.Parallel()
	// Container engines give their first process a session of its own.
	result := bash(rig.New(t), inPIDNamespace+" setsid sh -c 'starter run --wait -- echo it ran; starter daemon stop'")
	require.Zero(t, result.Code, result.Stderr)
	require.Contains(t, result.Stdout, "it ran")
}

func TestDoctorFindsADirectoryThatJobsCannotRead(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	require.Regexp(t, `(?i)ok +directory`, h.Starter("doctor").Stdout)
	// Only the sandbox sees this directory, as only a terminal may see Documents on macOS.
	hidden := bash(h, `bwrap --dev-bind / / --unshare-pid --tmpfs "$PWD" --dir "$PWD/inner" --chdir "$PWD/inner" starter doctor`)
	require.Contains(t, hidden.Stdout, "FAULT  directory: ")
}

// On macOS the service may be refused a directory that a job, started by its caller, can read.
func TestDoctorFindsADirectoryThatOnlyTheWorkerCannotRead(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	started := bash(h, `unshare --mount sh -c 'mount --bind /bin/false /bin/ls && starter daemon start'`)
	require.Zero(t, started.Code, started.Stderr)
	require.Contains(t, h.Starter("doctor").Stdout, "FAULT  directory: the worker cannot read")
}
