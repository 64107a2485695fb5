package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/program"
)

// starter runs a command in a home whose worker is for ever starting.
func starter(t *testing.T, args ...string) (code exitCode, said string) {
	t.Helper()
	user := t.TempDir()
	state := home.Home(filepath.Join(user, "state"))
	require.NoError(t, state.Ensure())
	lock := flock.New(state.Path(home.WorkerLock))
	require.NoError(t, lock.Lock())
	defer lock.Close()
	var out strings.Builder
	code = exitCode(Main(args, program.Env{"HOME=" + user, "ROUSE_HOME=" + string(state)}, nil, &out, &out))
	return code, out.String()
}

func TestAWaitThatRunsOutWhileTheWorkerStartsIsPending(t *testing.T) {
	code, said := starter(t, "wait", "--timeout", "50ms", "k3f9")
	assert.Equal(t, exitPending, code, said)
}

func TestASlipGetsTheNextStep(t *testing.T) {
	for command, next := range map[string]string{
		"eval":           "give a YAML file",
		"eval .":         "is a directory: name a YAML file",
		"adopt":          "give the ID of a running process",
		"session set s1": "starter session set SESSION KEY=VALUE...",
		"status":         "daemon",
	} {
		code, said := starter(t, strings.Fields(command)...)
		assert.Equal(t, exitRefused, code, command)
		assert.Contains(t, said, next)
	}
}

func TestVersionIsACommandToo(t *testing.T) {
	_, byFlag := starter(t, "--version")
	code, byCommand := starter(t, "version")
	assert.Equal(t, exitOK, code)
	assert.Equal(t, byFlag, byCommand)
}
