package supervisor

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

func TestAFamilyHoldsNoStranger(t *testing.T) {
	const base = 1 << 30
	all := []process{
		{pid: base + 1, session: base + 1},
		{pid: base + 10, parent: base + 1, session: base + 10, start: 900, name: "has the job's PID now"},
		{pid: base + 11, parent: base + 10, session: base + 10, start: 901},
		{pid: base + 20, parent: base + 1, session: base + 20, start: 110, name: "seen"},
		{pid: base + 21, parent: base + 1, session: base + 20, start: 120, name: "in its session"},
		{pid: base + 30, parent: base + 1, session: base + 30, start: 950, name: "has a seen PID now"},
	}
	f := family{dir: emptyDir(t), job: identity{PID: base + 10, Start: 100, Others: map[int]uint64{base + 20: 110, base + 30: 111}}}
	require.Equal(t, all[3:5], f.members(all, false))
	require.Empty(t, (&family{dir: f.dir}).members(all, false))
}

// The shell and sleep are the system's own programs, whose variables macOS hides.
func TestAProcessThatLeftTheSessionAndLostItsParentIsEnded(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	for _, supervisorDies := range []bool{false, true} {
		dir := newJob(t, "echo $PPID > supervisor; ('"+self+"' detach 3s > stray; "+hold+"); : > orphaned; sleep 600")
		detach(t, dir)
		stray := pidIn(t, dir, "stray")
		require.NotZero(t, stray)
		release(t, dir)
		require.Eventually(t, func() bool { return dir.Has("orphaned") }, patience, time.Millisecond)
		if supervisorDies {
			require.NoError(t, syscall.Kill(pidIn(t, dir, "supervisor"), syscall.SIGKILL))
			require.Equal(t, task.Lost, run(t, dir).Outcome.Kind)
		} else {
			require.NoError(t, Stop(t.Context(), dir))
			require.Equal(t, task.Cancelled, run(t, dir).Outcome.Kind)
		}
		_, alive := findProcess(stray)
		require.False(t, alive)
	}
}

// detachSleep starts a process in a session of its own, and returns its ID once the supervisor has seen it, or the wait is over.
func detachSleep(wait time.Duration) int {
	sleep := exec.Command("sleep", "60")
	sleep.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	sleep.Stderr = os.Stderr
	if sleep.Start() != nil {
		return 0
	}
	for deadline := time.Now().Add(wait); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if strings.Contains(read(".", home.JobFile), `"`+strconv.Itoa(sleep.Process.Pid)+`"`) {
			break
		}
	}
	return sleep.Process.Pid
}

// Its parent is gone before any look at the process table could see the two together.
func TestADaemonThatTheJobLeftIsAlwaysMentioned(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	dir := newJob(t, "'"+self+"' detach 0s")
	outcome := run(t, dir).Outcome
	require.NoError(t, syscall.Kill(pidIn(t, dir, home.LogFile), syscall.SIGKILL))
	require.Contains(t, outcome.String()+outcome.Detail, "still running")
}
