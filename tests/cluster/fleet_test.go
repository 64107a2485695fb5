//go:build outside

package cluster

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

// runner starts a worker that serves a queue, and may run anything.
func (c cluster) runner(t *testing.T, queue string) (*rig.Home, *process) {
	t.Helper()
	h := c.home(t)
	h.Configure(fmt.Sprintf("fleet:\n  queues: [%s]\n  allow: ['*']", queue))
	return h, serve(t, h)
}

func TestFleet(t *testing.T) {
	t.Parallel()
	c := devServer(t)
	runner, _ := c.runner(t, "gpu")
	home := c.home(t)
	home.Configure("wake:\n  command: " + rig.Sh(home.Record("wakes")+"; echo acknowledged"))
	serve(t, home)
	f := fleet{cluster: c, gpu: runner, connection: inproc.Dial(t, c.options())}
	for name, test := range map[string]func(*testing.T, *rig.Home){
		"the job runs there, and the gate, wake and inbox stay at home": f.gateAtHome,
		"only named variables go along, and no secret is in history":    f.secretsStayOut,
		"its result is applied at home":                                 applyAtHome,
		"logs, logs -f and cancel":                                      logsAndCancel,
		"failure and time-out":                                          failureAndTimeout,
		"a queue with no worker":                                        noWorker,
		"a runner that restarts":                                        f.runnerRestarts,
		"a runner that vanishes":                                        f.runnerVanishes,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, home.For(t))
		})
	}
}

type fleet struct {
	cluster
	gpu        *rig.Home
	connection client.Client
}

func (f fleet) gateAtHome(t *testing.T, h *rig.Home) {
	t.Helper()
	h.Repo(map[string]string{"model.py": "one"})
	latch, id := h.Latch(), task.NewID()
	started := h.Must("run", "--id", string(id), "--session", "s", "--on", "gpu", "--shell", "--", latch.Wait()+`; echo "$ROUSE_HOME"; echo "task $ROUSE_TASK."`)
	require.Contains(t, started.Stdout+started.Stderr, "delayed while this one sleeps")
	latch.Reached()
	h.Write("model.py", "two")
	latch.Open()

	ended := h.Notice(id, task.NoticeResult).Task
	require.Contains(t, ended.Tail, f.gpu.State)
	require.True(t, ended.Verdict.Equal(envelope.Verdict{Class: envelope.Advisory, Reasons: []string{"model.py changed"}}), ended.Verdict)
	require.Equal(t, task.WakeAcknowledged, h.Done(id).Wake.State)
	require.Contains(t, rig.Recorded[struct{ Text string }](h, "wakes")[0].Text, "model.py changed")
	require.Contains(t, h.Must("inbox").Stdout, string(id))
	require.NotContains(t, f.gpu.For(t).Must("list").Stdout, string(id))
	require.Empty(t, f.gpu.For(t).Notices(id))
	require.Contains(t, ended.Tail, "task "+string(id)+".")
}

func (f fleet) secretsStayOut(t *testing.T, h *rig.Home) {
	t.Helper()
	const named, unnamed, inArgv = "made-up-named-5c1e9a77", "made-up-unnamed-90b2d4", "made-up-argument-71f3aa"
	h = h.With("HUB_TOKEN="+named, "OTHER_TOKEN="+unnamed, "DATASET=birds")
	seen := filepath.Join(h.Work, "seen")
	id := h.Run("--on", "gpu", "--env", "HUB_TOKEN", "--env", "DATASET", "--", "sh", "-c", `{ env; echo "$1"; } | tee "$0"`, seen, "--password="+inArgv)
	ended := h.Done(id)
	require.Equal(t, task.Succeeded, ended.Outcome.Kind, ended.Account())
	for _, want := range []string{"HUB_TOKEN=" + named, "DATASET=birds", inArgv} {
		require.Contains(t, h.Read(seen), want)
	}
	require.NotContains(t, h.Read(seen), unnamed)
	require.NotContains(t, h.Read(seen), "TEMPORAL_")

	shown := h.Must("logs", string(id)).Stdout + h.Notice(id, task.NoticeResult).Text
	require.Contains(t, shown, "DATASET=birds")
	for events := f.connection.GetWorkflowHistory(t.Context(), ended.Workflow, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(t, err)
		wire, err := event.Marshal()
		require.NoError(t, err)
		shown += string(wire)
	}
	require.Contains(t, shown, `"sealed"`)
	for _, secret := range []string{named, unnamed, inArgv} {
		// Bytes are base64 in JSON, at any of three alignments.
		for skip := range 3 {
			require.NotContains(t, shown, base64.StdEncoding.EncodeToString([]byte(secret[skip:skip+15])))
		}
		require.NotContains(t, shown, secret)
	}

	refused := h.Starter("run", "--on", "gpu", "--env", "KEY="+named, "--", "true")
	require.NotZero(t, refused.Code)
	require.Contains(t, refused.Stderr, "takes the name")
	require.NotContains(t, refused.Stderr, named)
}

func applyAtHome(t *testing.T, h *rig.Home) {
	t.Helper()
	h = h.With("HUB_TOKEN=made-up-named-5c1e9a77")
	apply := func(file, result string) task.Task {
		return h.Done(h.Run("--on", "gpu", "--env", "HUB_TOKEN", "--probe", "true", "--apply", `cp "$ROUSE_RESULT" `+file, "--shell", "--", "echo "+result+` > "$ROUSE_RESULT"`))
	}
	applied := apply("score", "0.93")
	require.Equal(t, task.ApplyApplied, applied.Apply.State, applied.Account())
	require.Equal(t, "0.93\n", h.Read("score"))

	masked := apply("settings", "$HUB_TOKEN")
	require.Equal(t, task.ApplyFailed, masked.Apply.State, masked.Account())
	require.False(t, h.Exists("settings"))

	large := apply("rows", "$(seq 100000)")
	require.Equal(t, task.ApplyFailed, large.Apply.State)
	require.Contains(t, large.Account(), "did not reach the store")
	require.False(t, h.Exists("rows"))
}

func logsAndCancel(t *testing.T, h *rig.Home) {
	t.Helper()
	first, never := h.Latch(), h.Latch()
	id := h.Run("--on", "gpu", "--shell", "--", "seq 100000; "+first.Wait()+"; echo second; printf unfinished; "+never.Wait())
	first.Reached()
	numbers := h.Shell("seq 100000")
	rig.Eventually(t, "the whole log so far", func() bool { return h.Must("logs", string(id)).Stdout == numbers })

	follow := h.Command("logs", "-f", string(id))
	pipe, err := follow.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, follow.Start())
	followed := bufio.NewReader(pipe)
	_, err = followed.Discard(len(numbers))
	require.NoError(t, err)
	first.Open()
	line, err := followed.ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "second\n", line)

	never.Reached()
	h.Must("cancel", string(id))
	rest, err := io.ReadAll(followed)
	require.NoError(t, err)
	require.NoError(t, follow.Wait())
	require.Equal(t, "unfinished", string(rest))
	ended := h.Notice(id, task.NoticeResult).Task
	require.Equal(t, task.Cancelled, ended.Outcome.Kind)
	require.True(t, strings.HasSuffix(ended.Tail, "second\nunfinished"), ended.Tail)
}

func failureAndTimeout(t *testing.T, h *rig.Home) {
	t.Helper()
	require.Equal(t, "failed (exit 3)", h.Outcome("--on", "gpu", "--shell", "--", "exit 3").Task.Outcome.String())
	require.Equal(t, task.TimedOut, h.Outcome("--on", "gpu", "--timeout", "1s", "--shell", "--", h.Latch().Wait()).Task.Outcome.Kind)
	require.Equal(t, task.Killed, h.Outcome("--on", "gpu", "--shell", "--", "kill -KILL $$").Task.Outcome.Kind)
}

func noWorker(t *testing.T, h *rig.Home) {
	t.Helper()
	notice := h.Outcome("--on", "nobody", "--on-timeout", "1s", "--", "touch", "ran")
	require.Equal(t, task.NotStarted, notice.Task.Outcome.Kind)
	require.Contains(t, notice.Text, "No worker took it from queue nobody")

	waiting := h.Run("--on", "nobody", "--on-timeout", "1h", "--", "touch", "ran")
	h.Must("cancel", string(waiting))
	require.Equal(t, task.Cancelled, h.Notice(waiting, task.NoticeResult).Task.Outcome.Kind)
	require.False(t, h.Exists("ran"))
}

func (f fleet) runnerRestarts(t *testing.T, h *rig.Home) {
	t.Helper()
	runner, worker := f.runner(t, "restarts")
	latch := h.Latch()
	id := h.Run("--on", "restarts", "--shell", "--", "echo once >> runs; "+latch.Wait()+"; echo finished")
	latch.Reached()
	// A second member of the pool must not get the job when the first is away.
	f.runner(t, "restarts")
	worker.end(syscall.SIGKILL)
	serve(t, runner)
	latch.Open()
	require.Equal(t, "finished", h.Notice(id, task.NoticeResult).Task.Tail)
	require.Equal(t, "once\n", h.Read("runs"))
}

func (f fleet) runnerVanishes(t *testing.T, h *rig.Home) {
	t.Helper()
	runner, _ := f.runner(t, "vanishes")
	// The time-out below is short, so the runner must be polling by then.
	h.Outcome("--on", "vanishes", "--", "true")
	latch := h.Latch()
	id := h.Run("--on", "vanishes", "--on-timeout", "15s", "--shell", "--", latch.Wait())
	latch.Reached()
	powerOff(t, runner)
	logs := h.Starter("logs", string(id))
	require.NotZero(t, logs.Code)
	require.Contains(t, logs.Stderr, "does not answer")
	notice := h.Notice(id, task.NoticeResult)
	require.Equal(t, task.Lost, notice.Task.Outcome.Kind)
	require.Contains(t, notice.Text, "has not answered for 15s")
}
