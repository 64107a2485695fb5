//go:build outside

package lifetime

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/tests/systemd"
)

func TestTheWorkerLeavesTheScopeOfTheTerminalThatStartedIt(t *testing.T) {
	t.Parallel()
	manager := systemd.Start(t)
	h := rig.New(t).With("XDG_RUNTIME_DIR=" + manager.RuntimeDir)
	started := h.Finish(manager.InTerminal(h.Command("daemon", "start")))
	require.Zero(t, started.Code, started.Stderr)
	require.Regexp(t, `/rouse-worker-\w+\.scope\n`, h.Read(fmt.Sprintf("/proc/%d/cgroup", h.WorkerPID())))
}

func TestTheServiceComesBackAfterTheGuardHasStartedAWorker(t *testing.T) {
	t.Parallel()
	manager := systemd.Start(t)
	h := rig.New(t).With("XDG_RUNTIME_DIR=" + manager.RuntimeDir)
	h.Must("setup", "claude", "--service")
	h.Shell(`cp -R ~/.config/systemd/user "$XDG_RUNTIME_DIR/systemd/" && systemctl --user daemon-reload && systemctl --user start rouse.service`)
	serviceServes := func() bool {
		return h.Shell("systemctl --user show rouse.service --property MainPID --value") == fmt.Sprintln(max(1, h.WorkerPID()))
	}
	rig.Eventually(t, "the service to serve", serviceServes)
	job := h.Latch()
	id := h.Run("--shell", job.Wait()+"; echo done")
	job.Reached()

	h.KillWorker()
	rig.Eventually(t, "the service to serve again", serviceServes)
	require.Equal(t, 1, starts(h), "the guard's worker served meanwhile, and only it writes a log file")
	job.Open()
	require.Equal(t, "done", h.Done(id).Tail)
}
