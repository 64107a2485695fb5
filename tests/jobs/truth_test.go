package jobs

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestTheOutcomeTellsTheTruth(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("wake:\n  command: " + h.Recorder("wakes"))
	h.Must("daemon", "start")
	cases(t, h, map[string]func(*testing.T, *rig.Home){
		"notice, wake and show say that processes still run": func(t *testing.T, h *rig.Home) {
			latch := h.Latch()
			h.Write("serve", "#!/bin/sh\necho $$ > pid\n"+latch.Wait()+"\n")
			notice := h.Outcome("--session", "left", "--shell", "nohup ./serve > /dev/null 2>&1 &")
			requireOutcome(t, notice.Task, task.Succeeded, 0)
			require.Contains(t, notice.Text, "still running")
			require.Contains(t, notice.Text, strconv.Itoa(pidIn(h, "pid")))
			rig.Eventually(t, "a wake", func() bool { return len(rig.Recorded[struct{}](h, "wakes")) > 0 })
			require.Contains(t, rig.Recorded[struct{ Text string }](h, "wakes")[0].Text, "still running")
			require.Contains(t, h.Must("show", string(notice.Task.ID)).Stdout, "still running")
		},
		"a job that cleans up after itself has left nothing": func(t *testing.T, h *rig.Home) {
			for _, line := range []string{"sleep 600 & kill -9 $!", "true & wait", "(true &); sleep 0.2"} {
				require.NotContains(t, h.Outcome("--shell", line).Text, "still running", line)
			}
		},
		"a pipeline that head cuts short has succeeded": func(t *testing.T, h *rig.Home) {
			got := h.Outcome("--shell", "--", "seq 500000 | sort -rn | head -3").Task
			requireOutcome(t, got, task.Succeeded, 0)
			require.Equal(t, "500000\n499999\n499998", got.Tail)
			requireOutcome(t, h.Outcome("--shell", "--", "(seq 5; exit 3) | sort | head -1").Task, task.Failed, 3)
			require.Equal(t, task.ApplyApplied, h.Done(h.Run("--probe", "echo same", "--apply", "yes | head -1", "--", "true")).Apply.State)
		},
		"--grace gives a job the time to save": func(t *testing.T, h *rig.Home) {
			id := h.Run("--grace", "1m", "--shell", "trap 'sleep 6; echo saved; exit' TERM; echo $$ > pid; sleep 600 & wait")
			pidIn(h, "pid")
			h.Must("cancel", string(id))
			notice := h.Notice(id, task.NoticeResult)
			require.Equal(t, "saved", notice.Task.Tail)
			require.NotContains(t, notice.Text, "SIGKILL")
		},
		"the notice says when SIGKILL was used": func(t *testing.T, h *rig.Home) {
			for _, flags := range [][]string{nil, {"--grace", "0"}} {
				h := h.For(t)
				// Only the child holds out, so the job's own exit status does not show it.
				id := h.Run(append(flags, "--shell", `sh -c 'trap "" TERM; echo $$ > pid; exec sleep 600' & wait`)...)
				pidIn(h, "pid")
				h.Must("cancel", string(id))
				notice := h.Notice(id, task.NoticeResult)
				require.Contains(t, notice.Text, "SIGKILL")
				require.Contains(t, notice.Text, "--grace")
			}
		},
		"a program that cannot start is refused at once": func(t *testing.T, h *rig.Home) {
			h.Write("plain", "not executable")
			h.Write("dir/file", "")
			for command, cause := range map[string]string{
				"pnmp": "not found", "./gone": "no such file", "./plain": "chmod +x", "./dir": "directory",
				"plain": "give ./plain", "make && make test": "--shell", "A=1": "--shell", "./configure && make": "--shell",
			} {
				requireRefusal(t, h.Starter("run", "--", command), cause)
			}
		},
		"an earlier task may supply the program": func(t *testing.T, h *rig.Home) {
			latch := h.Latch()
			build := h.Run("--shell", fmt.Sprintf("%s; printf '#!/bin/sh\\necho built' > tool; chmod +x tool", latch.Wait()))
			use, misspelt := h.Run("--after", string(build), "--", "./tool"), h.Run("--after", string(build), "--", "pnmp")
			latch.Open()
			require.Equal(t, "built", h.Done(use).Tail)
			require.Contains(t, h.Notice(misspelt, task.NoticeResult).Text, "pnmp: command not found")
			require.Equal(t, 127, h.Starter("wait", string(misspelt)).Code)
		},
		"wait does not exit 0 when the apply failed": func(t *testing.T, h *rig.Home) {
			require.Equal(t, 73, h.Starter("run", "--wait", "--probe", "echo same", "--apply", "exit 3", "--", "true").Code)
		},
	})
}

func TestWaitDoesNotExit0WhenTheApplyIsUnknown(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	latch := h.Latch()
	id := h.Run("--probe", "echo same", "--apply", latch.Wait(), "--", "true")
	latch.Reached()
	h.KillWorker()
	latch.Open()
	got := h.Starter("wait", string(id))
	require.Contains(t, got.Stdout, "cut short")
	require.Equal(t, 74, got.Code)
}
