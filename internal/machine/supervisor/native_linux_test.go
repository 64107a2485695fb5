//go:build !portable

package supervisor

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

// macOS hides a shell's variables, so there such a job is not found.
func TestJobOfAKilledSupervisorIsEndedEvenWithNoRecordOfItsPID(t *testing.T) {
	t.Parallel()
	dir := newJob(t, "echo $PPID > supervisor; echo $$ > job; "+hold)
	detach(t, dir)
	require.NoError(t, os.Remove(dir.Path(home.JobFile)))
	require.NoError(t, syscall.Kill(pidIn(t, dir, "supervisor"), syscall.SIGKILL))
	require.Equal(t, task.Lost, run(t, dir).Outcome.Kind)
	_, alive := findProcess(pidIn(t, dir, "job"))
	require.False(t, alive)
}
