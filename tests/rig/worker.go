package rig

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/task"
)

// WorkerPID returns the running worker's process ID, or 0.
func (h *Home) WorkerPID() int {
	status, _ := api.Status.Call(context.Background(), h.Client().IfRunning(), api.None{})
	return status.PID
}

// KillWorker ends the worker with SIGKILL.
func (h *Home) KillWorker() {
	h.T.Helper()
	pid := h.WorkerPID()
	require.NotZero(h.T, pid, "no worker runs")
	require.NoError(h.T, syscall.Kill(pid, syscall.SIGKILL))
	Eventually(h.T, "the worker to die", func() bool { return h.WorkerPID() != pid })
}

// History returns the history of a task's latest workflow run, as the Web UI gets it.
func (h *Home) History(id task.ID) string {
	h.T.Helper()
	t := h.Await(id, "known", func(task.Task) bool { return true })
	address, err := url.Parse(JSON[api.UIReply](h, "ui").Temporal)
	require.NoError(h.T, err)
	address.Path, address.RawPath = "/api/v1/namespaces/default/workflows/"+t.Workflow+"/history", ""
	response, err := http.Get(address.String())
	require.NoError(h.T, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(h.T, err)
	require.Equal(h.T, http.StatusOK, response.StatusCode, "%s", body)
	return string(body)
}

// Processes lists, on Linux, the live processes that have this home in their
// environment. Only the test that made the home can have started them.
func (h *Home) Processes() map[int]string {
	found := map[int]string{}
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if environ, _ := os.ReadFile(path); bytes.Contains(append([]byte{0}, environ...), []byte("\x00ROUSE_HOME="+h.State+"\x00")) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			argv, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline"))
			found[pid] = strings.TrimSpace(strings.ReplaceAll(string(argv), "\x00", " "))
		}
	}
	return found
}

// leaveTime is how long processes get to end by themselves once all is stopped.
const leaveTime = 30 * time.Second

func (h *Home) shutDown() {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	if h.T.Failed() {
		for _, name := range []string{home.WorkerLog, home.WorkerErr} {
			log, _ := os.ReadFile(filepath.Join(h.State, name))
			h.T.Logf("%s:\n%s", name, log[max(0, len(log)-8<<10):])
		}
	}
	// With GOFLAGS=-race the binaries are built with the detector too.
	if stderr, _ := os.ReadFile(filepath.Join(h.State, home.WorkerErr)); bytes.Contains(stderr, []byte("DATA RACE")) {
		h.T.Errorf("the worker has a data race:\n%s", stderr)
	}
	dirs, _ := filepath.Glob(filepath.Join(h.State, home.Tasks, "*"))
	shared, _ := filepath.Glob(filepath.Join(h.State, home.Shared, "*"))
	for _, dir := range append(dirs, shared...) {
		if supervisor.Watched(home.TaskDir(dir)) {
			_ = supervisor.Stop(ctx, home.TaskDir(dir))
		}
	}
	// A job that ends starts the worker again, so stop it until nothing is left.
	for deadline := time.Now().Add(leaveTime); ; time.Sleep(10 * time.Millisecond) {
		// A supervisor leaves only once it has told a worker, so that one must stay up for it.
		if !strings.Contains(fmt.Sprint(h.Processes()), "starter supervise") || time.Until(deadline) < leaveTime/2 {
			_, _ = h.Client().StopWorker(ctx)
		}
		left := h.Processes()
		if len(left) == 0 {
			return
		}
		if time.Now().After(deadline) {
			for pid := range left {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
			h.T.Errorf("processes were left behind: %v", left)
			return
		}
	}
}
