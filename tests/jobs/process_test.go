package jobs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestProcesses(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.With("TZ=Etc/GMT-5", "X=1").Must("daemon", "start")
	cases(t, h, map[string]func(*testing.T, *rig.Home){
		"the terminal is closed, and with --no-stdin an idle pipe holds nothing up": func(t *testing.T, h *rig.Home) {
			idle, keptOpen, err := os.Pipe()
			require.NoError(t, err)
			defer keptOpen.Close()
			defer idle.Close()
			run := h.Command("run", "--wait", "--no-stdin", "--shell", `read a || echo no stdin; { read b < /dev/tty; } 2>/dev/null || echo no terminal`)
			run.Stdin = idle
			require.Contains(t, h.Finish(run).Stdout, "no stdin\nno terminal")
		},
		"argv, directory, environment and umask arrive byte for byte": func(t *testing.T, h *rig.Home) {
			odd := "two words\n\xff'\"$HOME*"
			h = h.With("ODD="+odd, "EMPTY=")
			h.Write("my dir/show it", "#!/bin/sh\nprintf '%s|' \"$@\" \"$(pwd)\" \"$(umask)\" > seen\n")
			h.Work = filepath.Join(h.Work, "my dir")
			result := h.Finish(h.Program("/bin/sh", "-c", `umask 027; exec starter run --wait -- "./show it" "$1" "" --json`, "sh", odd))
			require.Zero(t, result.Code, result)
			require.Equal(t, odd+"||--json|"+h.Work+"|0027|", h.Read("seen"))

			got := h.Outcome("--", "env", "-0").Task
			want := append(slices.Clone(h.Env), "PYTHONUNBUFFERED=1", "ROUSE_TASK="+string(got.ID), "ROUSE_RESULT="+filepath.Join(filepath.Dir(got.Log), "result"))
			require.ElementsMatch(t, want, strings.Split(strings.TrimSuffix(h.Read(got.Log), "\x00"), "\x00"), "and nothing of the worker's")
		},
		"programs are found on the caller's PATH": func(t *testing.T, h *rig.Home) {
			h.Write("venv/bin/python", "#!/bin/sh\necho from the virtualenv\n")
			inVenv := h.With("PATH=" + filepath.Join(h.Work, "venv/bin") + ":" + h.Env.Get("PATH"))
			require.Equal(t, "from the virtualenv", inVenv.Outcome("--", "python").Task.Tail)
		},
		"a script whose interpreter is missing says so": func(t *testing.T, h *rig.Home) {
			h.Write("script", "#!/bin/sh\r\necho saved on Windows\r\n")
			for _, wrapper := range []string{"", "nice"} {
				got := bash(h, wrapper+" starter run --wait -- ./script")
				require.Equal(t, 127, got.Code)
				require.Contains(t, got.Stdout, "CRLF")
			}
		},
		"a directory deleted before the launch is the cause": func(t *testing.T, h *rig.Home) {
			// The probe runs at dispatch: after the directory was checked, and before the launch.
			notice := h.Outcome("--probe", `rmdir "$(pwd)"`, "--", "true")
			require.Equal(t, task.NotStarted, notice.Task.Outcome.Kind)
			require.Contains(t, notice.Text, h.Work+" cannot be entered")
		},
		"cancel ends the whole tree and nothing else": func(t *testing.T, h *rig.Home) {
			bystander := h.Program("sleep", "600")
			require.NoError(t, bystander.Start())
			defer func() { _, _ = bystander.Process.Kill(), bystander.Wait() }()
			script := `sh -c 'trap "" TERM; echo $$ > stubborn; while :; do sleep 1; done' &` + "\n"
			children := []string{"stubborn", "main"}
			if !rig.Portable {
				script += `(setsid sh -c 'echo $$ > detached; exec sleep 600' &)` + "\n"
				children = append(children, "detached")
			}
			id := h.Run("--", "sh", "-c", script+"echo $$ > main; sleep 600")
			var pids []int
			for _, child := range children {
				pids = append(pids, pidIn(h, child))
			}
			require.Equal(t, task.Cancelled, rig.JSON[task.Task](h, "cancel", string(id)).Outcome.Kind)
			for i, pid := range pids {
				require.False(t, alive(h, pid), children[i])
			}
			require.True(t, alive(h, bystander.Process.Pid))
			require.Contains(t, h.Must("cancel", string(id)).Stderr, "already ended")
		},
		"a server that the job leaves behind holds back no notice, and lives on": func(t *testing.T, h *rig.Home) {
			latch := h.Latch()
			got := h.Outcome("--shell", fmt.Sprintf("(%s; echo late; : > survived) & echo started", latch.Wait())).Task
			require.Equal(t, "started", got.Tail)
			latch.Open()
			rig.Eventually(t, "the server to write and survive", func() bool { return h.Exists("survived") })
		},
		"a job whose supervisor is killed is lost, and is not left running": func(t *testing.T, h *rig.Home) {
			id := h.Run("--", "sh", "-c", "echo so far; echo $PPID > supervisor; echo $$ > job; exec sleep 600")
			job := pidIn(h, "job")
			rig.Eventually(t, "the output to be logged", func() bool { return h.Must("logs", string(id)).Stdout != "" })
			require.NoError(t, syscall.Kill(pidIn(h, "supervisor"), syscall.SIGKILL))
			got := h.Notice(id, task.NoticeResult).Task
			require.Equal(t, task.Lost, got.Outcome.Kind)
			require.Equal(t, "so far", got.Tail)
			require.False(t, alive(h, job))
		},
	})
}

func TestJobOutlivesTheShellThatStartedEverything(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	latch := h.Latch()
	// Descriptor 7 stands for an agent's pipe, which must not be kept open either.
	shell := h.Program("/bin/sh", "-c", `exec 7>&1; starter run --id job --shell "$1; echo finished"; echo $$ > shell; sleep 600`, "sh", latch.Wait())
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Stdout = new(strings.Builder)
	require.NoError(t, shell.Start())
	require.NoError(t, syscall.Kill(-pidIn(h, "shell"), syscall.SIGKILL))
	shell.WaitDelay = rig.Patience
	require.ErrorContains(t, shell.Wait(), "killed")
	require.NotZero(t, h.WorkerPID())
	latch.Open()
	require.Equal(t, "finished", h.Notice("job", task.NoticeResult).Task.Tail)
}
