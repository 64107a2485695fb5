package wake

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

func TestAHookNeverFailsItsAgent(t *testing.T) {
	t.Parallel()
	a := newAgent(t, rig.New(t))
	prompt := a.event("UserPromptSubmit", "prompt", "hello")
	for _, input := range []string{
		"", "garbage", "\x00\xff", "null", "[]", "{}", `{"session_id": 7}`, prompt[:20],
		`{"session_id": "two\nlines", "hook_event_name": "Stop"}`, `{"session_id": "` + strings.Repeat("x", 1<<20) + `"}`,
	} {
		result := a.feed(input)
		assert.Empty(t, result.Stdout, "%.40q", input)
		assert.Contains(t, result.Stderr, "starter hook:", "%.40q", input)
	}
	for _, args := range [][]string{{"--new-flag"}, {"--agent"}, {"--wait=maybe"}, {"--agent", "unheard-of"}, {"word"}, {"--wait"}} {
		assert.Empty(t, a.feed(prompt, args...).Stdout, args)
	}
	assert.Equal(t, rig.Result{}, a.feed(a.event("AnEventOfNextYear")))
	assert.Equal(t, rig.Result{}, a.feed(a.event("UserPromptSubmit", "prompt", strings.Repeat("pasted ", 1<<17))))
	for _, broken := range [][]string{{"ROUSE_HOME=/dev/null/state"}, {"ROUSE_HOME=", "HOME="}} {
		assert.NotEmpty(t, agent{a.With(broken...), a.session}.feed(prompt).Stderr)
	}
	assert.Zero(t, a.WorkerPID(), "a session with no task started the worker")
}

func TestAHookLeavesAnOpenPipe(t *testing.T) {
	t.Parallel()
	a := newAgent(t, rig.New(t))
	for input, remark := range map[string]string{"": "starter hook: no event came on stdin within 3s\n", a.event("Stop"): ""} {
		idle, writer, err := os.Pipe()
		require.NoError(t, err)
		_, err = writer.WriteString(input)
		require.NoError(t, err)
		command := a.Command("hook")
		command.Stdin = idle
		assert.Equal(t, rig.Result{Stderr: remark}, a.Finish(command))
		idle.Close()
		writer.Close()
	}
}

func TestAHookLeavesAWorkerThatHangs(t *testing.T) {
	t.Parallel()
	a := newAgent(t, rig.New(t))
	id := a.Done(a.shell("true", "--no-wake")).ID
	worker := a.WorkerPID()
	require.NoError(t, syscall.Kill(worker, syscall.SIGSTOP))
	offered := func() string {
		defer func() { _ = syscall.Kill(worker, syscall.SIGCONT) }()
		return a.prompt("hello")
	}()
	assert.Empty(t, offered)
	assert.Contains(t, a.offer(), id, "the offer that nobody got was counted")
}

func TestASandboxThatCannotWriteTheStateIsRefused(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	require.NoError(t, os.Mkdir(h.State, 0o500))
	command := h.Command("run", "--", "true")
	if os.Geteuid() == 0 {
		// Modes do not bind root.
		const nobody = 65534
		require.NoError(t, os.Chown(h.State, nobody, nobody))
		for _, dir := range []string{h.Work, h.Scratch, filepath.Dir(h.Scratch)} {
			require.NoError(t, os.Chmod(dir, 0o755))
		}
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	refused := h.Finish(command)
	assert.Equal(t, 64, refused.Code)
	assert.Empty(t, refused.Stdout)
	assert.Contains(t, refused.Stderr, "nothing was started")
	assert.Contains(t, refused.Stderr, "allow writes to "+h.State)
	assert.Contains(t, refused.Stderr, "MCP")
}

// BenchmarkHook times the whole process, for a prompt with nothing pending.
func BenchmarkHook(b *testing.B) {
	h := rig.New(b)
	for _, name := range []string{"before any task", "after a task"} {
		b.Run(name, func(b *testing.B) {
			a := newAgent(b, h)
			if name == "after a task" {
				a.Must("run", "--wait", "--", "true")
			}
			for b.Loop() {
				require.Empty(b, a.prompt("hello"))
			}
		})
	}
}
