package jobs

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// bash runs a script as the user would, whatever its exit code.
func bash(h *rig.Home, script string) rig.Result {
	h.T.Helper()
	return h.Finish(h.Program("bash", "-c", script+"\nexit $?"))
}

func requireRefusal(t *testing.T, got rig.Result, words string) {
	t.Helper()
	require.Equal(t, 64, got.Code, got)
	require.Contains(t, got.Stderr, words)
	require.Empty(t, got.Stdout)
}

func pipe(t *testing.T) (read, write *os.File) {
	t.Helper()
	read, write, err := os.Pipe()
	require.NoError(t, err)
	return read, write
}

// socketPair is what Node gives a child for its stdin.
func socketPair(t *testing.T) (read, write *os.File) {
	t.Helper()
	// A child that another test forks must not inherit an end.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	require.NoError(t, err)
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return os.NewFile(uintptr(ends[0]), "read"), os.NewFile(uintptr(ends[1]), "write")
}

// runReading runs a shell line that starts one task with this stdin, which it closes.
func runReading(h *rig.Home, stdin *os.File, line string) task.ID {
	h.T.Helper()
	defer stdin.Close()
	run := h.Program("sh", "-c", line)
	run.Stdin = stdin
	got := h.Finish(run)
	require.Zero(h.T, got.Code, got)
	return task.ID(strings.TrimSpace(got.Stdout))
}

func TestAQueuedJobKeepsItsPipeOrDoesNotStart(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	turn := h.Latch()
	first := string(h.Run("--shell", turn.Wait()))
	read, write := pipe(t)
	kept := runReading(h, read, "starter run --after "+first+" -- cat")
	h.Write("f", "old\n")
	lost := strings.TrimSpace(h.Shell("echo new | starter run --after " + first + " -- tee f"))
	// A supervisor whose FIFO has gone is out of the worker's reach, as one is after a reboot.
	require.NoError(t, os.Remove(h.Client().Home.Task(task.ID(lost)).Path(home.StandbyFIFO)))

	h.KillWorker()
	h.Must("daemon", "stop")
	_, err := write.WriteString("after a restart\n")
	require.NoError(t, errors.Join(err, write.Close()))
	turn.Open()
	require.Equal(t, "after a restart", h.Done(kept).Tail)
	outcome := h.Done(task.ID(lost)).Outcome
	require.Equal(t, task.NotStarted, outcome.Kind)
	require.Contains(t, outcome.Detail, "it was a pipe")
	require.Equal(t, "old\n", h.Read("f"))
}

func TestInput(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Must("daemon", "start")
	cases(t, h, map[string]func(*testing.T, *rig.Home){
		"what is piped to run arrives, however late and through whatever": func(t *testing.T, h *rig.Home) {
			for _, line := range []string{
				"echo new | starter run --wait -- tee f",
				"starter run --wait -- tee f <<END\nnew\nEND",
				"(sleep 0.5; echo new) | sh -c 'starter run --wait -- tee f; exit $?'",
				"echo new | sh -c 'starter run --wait -- tee f; exit $?'",
				"printf 'head\\nnew\\n' > in; { read -r head; starter run --wait -- tee f; } < in",
			} {
				h.Write("f", "old\n")
				got := bash(h, line)
				require.Zero(t, got.Code, "%s: %v", line, got)
				require.Equal(t, "new\n", h.Read("f"), line)
			}
		},
		"run returns while its stdin is open, and what is written later arrives": func(t *testing.T, h *rig.Home) {
			for _, open := range []func(*testing.T) (*os.File, *os.File){pipe, socketPair} {
				read, write := open(t)
				id := runReading(h, read, "starter run -- tee f; exit $?")
				_, err := write.WriteString("late\n")
				require.NoError(t, errors.Join(err, write.Close()))
				require.Equal(t, "late", h.Done(id).Tail)
			}
		},
		"a job that ends leaves nobody holding its pipe": func(t *testing.T, h *rig.Home) {
			got := bash(h, "yes | starter run -- head -1")
			require.Zero(t, got.Code, got)
			require.Equal(t, "y", h.Done(task.ID(strings.TrimSpace(got.Stdout))).Tail)
		},
		"a pre-push hook lets the push through, and its job gets the refs": func(t *testing.T, h *rig.Home) {
			h.Repo(map[string]string{"a": "a"})
			h.Write(".git/hooks/pre-push", "#!/bin/sh\nstarter run --id pushed -- cat\nexit $?\n")
			h.Shell("git init -q --bare .git/remote && git push -q .git/remote main")
			require.Contains(t, h.Done("pushed").Tail, "refs/heads/main")
		},
		"a script on stdin runs to its end": func(t *testing.T, h *rig.Home) {
			got := bash(h, `printf 'starter run --wait -- touch a\nstarter run --wait -- touch b\n' | bash -es`)
			require.Zero(t, got.Code, got)
			require.True(t, h.Exists("a") && h.Exists("b"))
		},
		"a file too large to keep is handed over": func(t *testing.T, h *rig.Home) {
			require.NoError(t, os.Truncate(h.Write("large", ""), client.MaxInputBytes+1))
			require.Contains(t, bash(h, "starter run --no-workspace --wait -- wc -c < large").Stdout, strconv.Itoa(client.MaxInputBytes+1))
		},
		"a rerun does not pretend to have what a pipe held": func(t *testing.T, h *rig.Home) {
			require.Zero(t, bash(h, "echo one | starter run --id piped --wait -- tee f").Code)
			requireRefusal(t, bash(h, ": | starter rerun piped"), "--stdin")
			require.Equal(t, "one\n", h.Read("f"))
			require.Zero(t, bash(h, "echo two | starter rerun piped --stdin --wait").Code)
			require.Equal(t, "two\n", h.Read("f"))
			require.Zero(t, bash(h, "echo three | starter rerun piped --no-stdin --wait").Code)
			require.Empty(t, h.Read("f"))
			require.Contains(t, bash(h, "echo four | starter run --id piped -- tee f").Stderr, "not compared")
		},
		"a descriptor of the caller's shell is refused at once": func(t *testing.T, h *rig.Home) {
			requireRefusal(t, bash(h, "starter run -- diff <(echo a) <(echo b)"), "--shell")
			requireRefusal(t, bash(h, "starter run -- grep --file=<(echo a) b"), "--shell")
			require.Contains(t, bash(h, "starter run --wait --shell 'diff <(echo a) <(echo b)'").Stdout, "< a")
			require.Zero(t, bash(h, "starter run --wait --shell 'exec 3</dev/null; cat /dev/fd/3'").Code)
		},
		"no flag drops a repeat in silence": func(t *testing.T, h *rig.Home) {
			for _, line := range []string{"UP", "down"} {
				id := h.Run("--wake-on", "(?i)^up", "--wake-on", "^down", "--", "printf", `DOWN\n%s\n`, line)
				require.Contains(t, h.Done(id).Account(), task.Fence("match", line))
				h.Must("wait", string(id), "--for", line, "--for", "never")
			}
			requireRefusal(t, h.Starter("run", "--apply", "true", "--apply", "false", "--", "true"), "--apply takes one value")
			requireRefusal(t, h.Starter("wait", "last", "--timeout=1s", "--timeout=2s"), "--timeout takes one value")
			h.Must("run", "--title", "same", "--title", "same", "--ignore", "a", "--ignore", "b", "echo", "--title", "other")
		},
		"a pipe or a file arrives byte for byte": func(t *testing.T, h *rig.Home) {
			content := strings.Repeat("\x00\xff\r\n", 100_000)
			h.Write("in", content)
			require.Zero(t, bash(h, "starter run --wait -- sh -c 'cat > copy' < in").Code)
			require.True(t, content == h.Read("copy"))
			require.Zero(t, bash(h, "cat in | starter run --wait -- sh -c 'cat > piped'").Code)
			require.True(t, content == h.Read("piped"))
		},
		"--stdin takes all of it, however it comes": func(t *testing.T, h *rig.Home) {
			got := bash(h, "(echo one; sleep 0.3; echo two) | sh -c 'starter run --stdin --wait -- tee f; exit $?'")
			require.Zero(t, got.Code, got)
			require.Equal(t, "one\ntwo\n", h.Read("f"))
		},
		"a loop over lines loses no turn": func(t *testing.T, h *rig.Home) {
			h.Write("list", "a\nb\nc\n")
			loop := func(flags string) string {
				return `while read -r name; do starter run --wait ` + flags + ` -- sh -c "cat; echo $name >> ran" > /dev/null || echo "$name refused"; done`
			}
			require.Empty(t, bash(h, loop("")+" < list").Stdout)
			require.Empty(t, bash(h, "cat list | "+loop("--no-stdin")).Stdout)
			require.Equal(t, "a\nb\nc\na\nb\nc\n", h.Read("ran"))

			got := bash(h, `cat list | while read -r name; do starter run --wait -- touch "$name" || exit; done`)
			require.Zero(t, got.Code, got)
			require.True(t, h.Exists("a") && h.Exists("b") && h.Exists("c"))
		},
		"--stdin refuses input that does not end": func(t *testing.T, h *rig.Home) {
			requireRefusal(t, bash(h, "yes | starter run --stdin -- true"), "over the limit")
		},
		"input does not go to another machine in silence": func(t *testing.T, h *rig.Home) {
			requireRefusal(t, bash(h, "echo x | starter run --stdin --on gpu -- cat"), "another machine")
			requireRefusal(t, bash(h, "echo x | starter run --on gpu -- cat"), "another machine")
		},
		"the input is part of the request": func(t *testing.T, h *rig.Home) {
			require.Zero(t, bash(h, "echo one | starter run --stdin --id with-input --wait -- cat").Code)
			require.Contains(t, bash(h, "echo one | starter run --stdin --id with-input -- cat").Stderr, "started before")
			requireRefusal(t, bash(h, "echo two | starter run --stdin --id with-input -- cat"), "another request")
			requireRefusal(t, h.Starter("run", "--id", "with-input", "--", "cat"), "another request")
			require.Equal(t, "one", rig.JSON[task.Task](h, "rerun", "with-input", "--wait").Tail)
		},
	})
}
