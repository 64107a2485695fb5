//go:build outside

package supervisor

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// followedBy runs a line as an agent's shell would, after variables of its own, behind any wrapper.
func followedBy(t *testing.T, wrapper ...string) (program.Env, error) {
	t.Helper()
	const line = "ONCE=1 cat"
	argv := slices.Concat(wrapper, []string{"sh", "-c", "export COLOUR=blue; " + line + "; true"})
	shell := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	shell.Env = []string{"PATH=" + os.Getenv("PATH")}
	input, err := shell.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, shell.Start())
	defer func() { _, _ = input.Close(), shell.Wait() }()
	process := task.Process{PID: shell.Process.Pid, Start: identify(shell.Process.Pid).Start, Followed: &task.Followed{AgentPID: os.Getpid()}}
	return FollowedEnvironment(task.Spec{Argv: []string{line}, Shell: true, Adopted: &process})
}

func TestTheEnvironmentOfAFollowedJob(t *testing.T) {
	env, err := followedBy(t)
	require.NoError(t, err)
	assert.Equal(t, "blue", env.Get("COLOUR"))
	assert.False(t, env.Has("ONCE"), "the line sets it for one program only")

	_, err = followedBy(t, "unshare", "--user")
	assert.ErrorContains(t, err, "sandbox")
}
