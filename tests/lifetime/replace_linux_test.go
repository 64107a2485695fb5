package lifetime

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// sockets counts the sockets that a process has open.
func sockets(pid int) (n int) {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, path := range paths {
		if target, _ := os.Readlink(path); strings.HasPrefix(target, "socket:") {
			n++
		}
	}
	return n
}

func workers(h *rig.Home) (n int) {
	for _, argv := range h.Processes() {
		if strings.Contains(argv, "/worker") && !strings.Contains(argv, "/starter") {
			n++
		}
	}
	return n
}

// applyInHalves starts a task whose apply stops between two writes.
func applyInHalves(h *rig.Home) (task.ID, rig.Latch) {
	between := h.Latch()
	// An apply may call starter, and must not wait for its own end there.
	apply := "echo first >> applied; " + between.Wait() + "; starter list > /dev/null && echo second >> applied"
	id := h.Run("--probe", "true", "--apply", apply, "--", "true")
	between.Reached()
	return id, between
}

func requireAppliedWhole(h *rig.Home, id task.ID) {
	h.T.Helper()
	require.Equal(h.T, task.ApplyApplied, h.Done(id).Apply.State)
	require.Equal(h.T, "first\nsecond\n", h.Read("applied"))
}

func TestReplacedBinariesRestartTheWorkerOnceAfterTheApply(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.OwnBinaries()
	job := h.Latch()
	h.Must("run", "--id", "long", "--shell", job.Wait()+"; exit 5")
	id, between := applyInHalves(h)
	var waits []*exec.Cmd
	for range 6 {
		wait := h.Command("wait", "long")
		wait.Stderr = new(bytes.Buffer)
		require.NoError(t, wait.Start())
		rig.Eventually(t, "a wait to connect", func() bool { return sockets(wait.Process.Pid) > 0 })
		waits = append(waits, wait)
	}
	old := h.WorkerPID()

	h.ReplaceBinaries()
	h.Must("list")
	require.Equal(t, old, h.WorkerPID(), "the apply is under way")
	between.Open()
	requireAppliedWhole(h, id)
	h.Must("list")
	require.NotEqual(t, old, h.WorkerPID())

	job.Open()
	for _, wait := range waits {
		require.EqualError(t, wait.Wait(), "exit status 5", wait.Stderr)
	}
	require.Equal(t, 2, starts(h))
}

func TestAStopWaitsForAnApply(t *testing.T) {
	t.Parallel()
	// Without the wait, a worker is gone in under a second.
	const longerThanAStop = 3 * time.Second
	for name, stop := range map[string]func(*rig.Home) error{
		"daemon stop": func(h *rig.Home) error { return h.Command("daemon", "stop").Run() },
		"SIGTERM":     func(h *rig.Home) error { return syscall.Kill(h.WorkerPID(), syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := rig.New(t)
			id, between := applyInHalves(h)
			old, stopped := h.WorkerPID(), make(chan error, 1)
			go func() { stopped <- stop(h) }()
			time.Sleep(longerThanAStop)
			require.Equal(t, old, h.WorkerPID())
			h.Outcome("--", "echo", "other tasks go on meanwhile")
			between.Open()
			require.NoError(t, <-stopped)
			rig.Eventually(t, "the worker to stop", func() bool { return h.Processes()[old] == "" })
			h.Must("daemon", "start")
			requireAppliedWhole(h, id)
		})
	}
}

// launchd follows SIGTERM with SIGKILL after a minute.
func TestAnApplyThatOutlastsAStopIsReportedAndNotRepeated(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	id, between := applyInHalves(h)
	require.NoError(t, syscall.Kill(h.WorkerPID(), syscall.SIGTERM))
	h.KillWorker()
	between.Open()
	require.Equal(t, 74, h.Starter("wait", string(id)).Code)
	require.Equal(t, task.ApplyUnknown, h.Done(id).Apply.State)
	require.Equal(t, 1, strings.Count(h.Read("applied"), "first"))
}

func TestADeletedStateDirectoryLeavesOneWorker(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	job := h.Latch()
	h.Run("--shell", job.Wait())
	job.Reached()
	old := h.WorkerPID()
	// The old worker must not get to see the path empty, as it would not if the next command came quickly.
	require.NoError(t, syscall.Kill(old, syscall.SIGSTOP))
	require.NoError(t, os.RemoveAll(h.State))
	h.Must("list")
	current := h.WorkerPID()
	require.NoError(t, syscall.Kill(old, syscall.SIGCONT))

	rig.Eventually(t, "the old worker to leave", func() bool { return workers(h) == 1 })
	require.Equal(t, current, h.WorkerPID(), "the old one left the new one's socket alone")
	h.Done(h.Run("--", "true"))
	h.Must("daemon", "stop")
	job.Open()
	rig.Eventually(t, "the old guard and supervisor to leave, and start nothing", func() bool { return len(h.Processes()) == 0 })
}

func TestAServiceTakesOverFromAWorkerThatACommandStarted(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	job := h.Latch()
	id := h.Run("--shell", job.Wait()+"; echo done")
	job.Reached()
	wait := h.Command("wait", string(id))
	require.NoError(t, wait.Start())
	service := h.Program(filepath.Join(rig.Bin, "worker"), "--take-over")
	require.NoError(t, service.Start())
	rig.Eventually(t, "the service's worker to serve", func() bool { return h.WorkerPID() == service.Process.Pid })
	job.Open()
	require.NoError(t, wait.Wait())
	require.Equal(t, service.Process.Pid, h.WorkerPID())
	h.Done(id)
	h.Must("daemon", "stop")
	require.NoError(t, service.Wait())
}
