package jobs

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestKilledWorkerLosesNothing(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	latch := h.Latch()
	id := h.Run("--shell", "echo ran >> runs; "+latch.Wait()+"; echo 3 tests failed; exit 7")
	latch.Reached()
	h.KillWorker()
	latch.Open()
	notice := h.Notice(id, task.NoticeResult)
	requireOutcome(t, notice.Task, task.Failed, 7)
	require.Equal(t, "3 tests failed", notice.Task.Tail)
	require.Equal(t, "ran\n", h.Read("runs"))
}

func TestWorkerKilledAfterTheJobStillSendsTheNotice(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	channel := h.Latch()
	h.WriteConfig("notify:\n  - command: " + rig.Sh(fmt.Sprintf("if [ ! -e %[1]s ]; then : > %[1]s; %s; exit 1; fi; %s", h.Path("tried"), channel.Wait(), h.Record("notices"))))
	id := h.Run("--", "echo", "the answer")
	channel.Reached()
	rig.Eventually(t, "the supervisor to leave", func() bool { return !strings.Contains(fmt.Sprint(h.Processes()), "supervise") })
	h.KillWorker()
	require.Equal(t, "the answer", h.Notice(id, task.NoticeResult).Task.Tail)
}

func TestStoppedWorkerIsStartedByTheJobsEnd(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	latch := h.Latch()
	id := h.Run("--shell", latch.Wait()+"; echo done")
	latch.Reached()
	stopped := h.Must("daemon", "stop")
	require.Contains(t, stopped.Stdout, "has stopped")
	require.Contains(t, stopped.Stderr, "Jobs still running: 1")
	require.Contains(t, h.Must("daemon", "stop").Stdout, "is not running")
	require.False(t, rig.JSON[api.StatusReply](h, "daemon", "status").Running)
	latch.Open()
	require.Equal(t, "done", h.Notice(id, task.NoticeResult).Task.Tail)
}

func TestStopStrandsNoAcceptedTask(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	worker := h.Client()
	var ids []task.ID
	for range 10 {
		dispatched, err := worker.Dispatch(t.Context(), client.Ask{Spec: task.Spec{Argv: []string{"true"}, Dir: h.Work}})
		require.NoError(t, err)
		ids = append(ids, dispatched.ID)
	}
	_, err := worker.StopWorker(t.Context())
	require.NoError(t, err)
	for _, id := range ids {
		h.Notice(id, task.NoticeResult)
	}
}

func TestAStoppedWorkerStaysStoppedOnceItsJobsAreTold(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	latch := h.Latch()
	id := h.Run("--shell", "echo $PPID > supervisor; "+latch.Wait())
	latch.Reached()
	supervisor, err := strconv.Atoi(strings.TrimSpace(h.Read("supervisor")))
	require.NoError(t, err)
	latch.Open()
	h.Must("wait", string(id))
	h.Must("daemon", "stop")
	rig.Eventually(t, "the supervisor to leave", func() bool { return h.Processes()[supervisor] == "" })
	require.Zero(t, h.WorkerPID())
}

func TestWaitAndFollowOutlastARestart(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	latch := h.Latch()
	id := h.Run("--shell", "echo one; "+latch.Wait()+"; echo two; exit 5")
	wait, follow := h.Command("wait", string(id)), h.Command("logs", "-f", string(id))
	followed, err := os.Create(h.Path("followed"))
	require.NoError(t, err)
	defer followed.Close()
	follow.Stdout = followed
	require.NoError(t, wait.Start())
	require.NoError(t, follow.Start())
	rig.Eventually(t, "the first line", func() bool { return h.Read(followed.Name()) == "one\n" })
	h.KillWorker()
	latch.Open()
	require.EqualError(t, wait.Wait(), "exit status 5")
	require.NoError(t, follow.Wait())
	require.Equal(t, "one\ntwo\n", h.Read(followed.Name()))
}

func TestTwentyFirstCallsStartOneWorker(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	// Deeper than a Unix socket's path can be.
	h.State = h.Path(strings.Repeat("deep/", 25), "state")
	h.Env = h.Env.With("ROUSE_HOME", h.State)
	var calls sync.WaitGroup
	failures := make([]error, 20)
	for i := range failures {
		call := h.Command("run", "--id", fmt.Sprint("job", i), "--", "echo", fmt.Sprint(i))
		calls.Go(func() { failures[i] = call.Run() })
	}
	calls.Wait()
	for i, err := range failures {
		require.NoError(t, err)
		require.Equal(t, fmt.Sprint(i), h.Notice(task.ID(fmt.Sprint("job", i)), task.NoticeResult).Task.Tail)
	}
	require.Equal(t, 1, strings.Count(h.Read(filepath.Join(h.State, "worker.log")), `"msg":"serving"`))

	second := h.Finish(h.Program(filepath.Join(rig.Bin, "worker")))
	require.Equal(t, 1, second.Code)
	require.Contains(t, second.Stderr, "another worker runs")
}

func TestNewStarterReplacesTheWorkerWhileAJobRuns(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	latch := h.Latch()
	id := h.Run("--shell", "echo ran >> runs; "+latch.Wait()+"; echo done")
	latch.Reached()
	old := h.WorkerPID()
	h.Shell(fmt.Sprintf("cp -R %s %s", rig.Bin, h.Path("upgrade")))
	require.Zero(t, h.Finish(h.Program(h.Path("upgrade", "starter"), "list")).Code)
	replacement := h.WorkerPID()
	require.NotContains(t, []int{0, old}, replacement)
	latch.Open()
	require.Equal(t, "done", h.Notice(id, task.NoticeResult).Task.Tail)
	require.Equal(t, "ran\n", h.Read("runs"))
	require.Equal(t, replacement, h.WorkerPID(), "the old supervisor leaves the new worker alone")
}

func TestWorkerThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	require.NoError(t, os.MkdirAll(h.State, 0o700))
	require.NoError(t, os.Mkdir(filepath.Join(h.State, "ledger.db"), 0o700))
	result := h.Starter("run", "--", "true")
	require.Equal(t, 69, result.Code)
	require.Empty(t, result.Stdout)
	require.Contains(t, result.Stderr, "ledger.db")
}

func TestWebUIShowsNamedSteps(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("report:\n  command: [echo, fine]")
	latch := h.Latch()
	id := h.Run("--report", "--shell", latch.Wait()+"; echo the answer")
	// A brief job would be a local activity.
	rig.Eventually(t, "the job's step", func() bool { return strings.Contains(h.History(id), `"rouse.Execute"`) })
	latch.Open()
	h.Done(id)
	history := h.History(id)
	for _, step := range []string{"Report", "Notify"} {
		require.Contains(t, history, `"rouse.`+step+`"`)
	}
}
