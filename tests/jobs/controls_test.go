package jobs

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestControls(t *testing.T) {
	t.Parallel()
	cases(t, rig.New(t), map[string]func(*testing.T, *rig.Home){
		"a job that goes quiet gets one notice, and goes on": func(t *testing.T, h *rig.Home) {
			first, second := h.Latch(), h.Latch()
			id := h.Run("--stall", "2s", "--shell", "echo epoch 1; "+first.Wait()+"; echo epoch 2; "+second.Wait()+"; sleep 2.5; echo finished")
			stalled := h.Notice(id, task.NoticeStalled)
			require.Nil(t, stalled.Task.Outcome)
			require.Contains(t, stalled.Text, "went quiet for 2s")
			require.NotRegexp(t, "stuck|cancel", stalled.Text)
			require.Contains(t, stalled.Text, "\n\nepoch 1")
			require.Contains(t, h.Must("show", string(id)).Stdout, "went quiet")
			first.Open()
			h.Await(id, "no longer stalled", func(t task.Task) bool { return !t.Stalled })
			require.NotContains(t, h.Must("show", string(id)).Stdout, "went quiet")
			second.Open()
			require.Equal(t, "epoch 1\nepoch 2\nfinished", h.Done(id).Tail)
			require.Len(t, h.Notices(id), 2)
		},
		"a job starts after another has succeeded": func(t *testing.T, h *rig.Home) {
			latch := h.Latch()
			build := h.Run("--shell", latch.Wait()+"; echo built > artefact")
			test := h.Run("--after", string(build[:6]), "--", "cat", "artefact")
			latch.Reached()
			require.Contains(t, h.Must("show", string(test)).Stdout, "queued: cat artefact\nIt starts after: "+build)
			latch.Open()
			require.Equal(t, "built", h.Notice(test, task.NoticeResult).Task.Tail)
		},
		"and never after one that has failed": func(t *testing.T, h *rig.Home) {
			build := h.Run("--", "false")
			notice := h.Outcome("--after", string(build), "--", "touch", "deployed")
			require.Equal(t, task.NotStarted, notice.Task.Outcome.Kind)
			require.Contains(t, notice.Text, string(build)+", which did not succeed")
			require.False(t, h.Exists("deployed"))
			require.Equal(t, 64, h.Starter("run", "--after", "nonesuch", "--", "true").Code)
		},
		"an adopted process is reported with the end of its log": func(t *testing.T, h *rig.Home) {
			latch := h.Latch()
			process := h.Program("/bin/sh", "-c", "exec > train.log; echo epoch 1; "+latch.Wait()+"; echo loss 0.2; exit 3")
			require.NoError(t, process.Start())
			defer func() { _ = process.Wait() }()
			latch.Reached()
			args := []string{"adopt", strconv.Itoa(process.Process.Pid)}
			if rig.Portable {
				args = append(args, "--tail-file", "train.log")
			}
			adopted := rig.JSON[task.Task](h, args...)
			latch.Open()
			got := h.Notice(adopted.ID, task.NoticeResult).Task
			require.Equal(t, "epoch 1\nloss 0.2", got.Tail)
			if !rig.Portable {
				requireOutcome(t, got, task.Failed, 3)
			}
			require.Contains(t, h.Starter(args...).Stderr, "there is no process")
		},
		"cancelling an adopted process stops it, and not the shell it came from": func(t *testing.T, h *rig.Home) {
			latch := h.Latch()
			shell := h.Program("/bin/sh", "-c", "sleep 600 & echo $! > job; wait; "+latch.Wait())
			require.NoError(t, shell.Start())
			adopted := rig.JSON[task.Task](h, "adopt", strconv.Itoa(pidIn(h, "job")))
			rig.Eventually(t, "its supervisor", func() bool { return h.Exists(h.State + "/tasks/" + string(adopted.ID) + "/launch.claim") })
			require.Equal(t, task.Cancelled, rig.JSON[task.Task](h, "cancel", string(adopted.ID)).Outcome.Kind)
			latch.Reached()
			latch.Open()
			require.NoError(t, shell.Wait())
		},
		"a queue with no worker ends in a notice that says so": func(t *testing.T, h *rig.Home) {
			result := h.Must("run", "--id", "far", "--on", "gpu", "--on-timeout", "1s", "--", "true")
			require.Contains(t, result.Stderr, "Set TEMPORAL_ADDRESS")
			notice := h.Notice("far", task.NoticeResult)
			require.Equal(t, task.NotStarted, notice.Task.Outcome.Kind)
			require.Contains(t, notice.Text, "No worker took it from queue gpu")
		},
	})
}

func TestParallelLimitQueuesTheRestInOrder(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("parallel: 1")
	latch := h.Latch()
	job := func(name, more string) task.ID {
		return h.Run("--shell", fmt.Sprintf("echo +%[1]s >> order; %[2]s; echo -%[1]s >> order", name, more))
	}
	job("a", latch.Wait())
	job("b", "true")
	dropped := job("c", "true")
	last := job("d", "true")
	latch.Reached()
	require.Len(t, rig.JSON[[]task.Task](h, "list", "--state", "queued"), 3)
	require.Equal(t, task.Cancelled, rig.JSON[task.Task](h, "cancel", string(dropped)).Outcome.Kind)

	h.KillWorker()
	latch.Open()
	h.Done(last)
	require.Equal(t, "+a\n-a\n+b\n-b\n+d\n-d\n", h.Read("order"))
}
