// Package jobs tests, through the built binaries, that a job runs as its caller
// would have run it and that its notice arrives.
package jobs

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// cases runs subtests side by side on one worker.
func cases(t *testing.T, h *rig.Home, all map[string]func(*testing.T, *rig.Home)) {
	t.Helper()
	for name, test := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, h.For(t))
		})
	}
}

func requireOutcome(t *testing.T, got task.Task, kind task.OutcomeKind, code int) {
	t.Helper()
	require.Equal(t, kind, got.Outcome.Kind, "%+v\n%s", got.Outcome, got.Tail)
	require.Equal(t, &code, got.Outcome.ExitCode)
}

// pidIn waits for a file that a job writes its PID to.
func pidIn(h *rig.Home, name string) int {
	rig.Eventually(h.T, name+" to be written", func() bool { return h.Exists(name) && strings.HasSuffix(h.Read(name), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(h.Read(name)))
	require.NoError(h.T, err)
	return pid
}

// alive counts a zombie as dead: in a container, nobody may ever reap it.
func alive(h *rig.Home, pid int) bool {
	if syscall.Kill(pid, 0) != nil {
		return false
	}
	stat := "/proc/" + strconv.Itoa(pid) + "/stat"
	return !strings.Contains(h.Finish(h.Program("cat", stat)).Stdout, ") Z ") && syscall.Kill(pid, 0) == nil
}
