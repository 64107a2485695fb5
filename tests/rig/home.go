package rig

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/install"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// Patience bounds every wait. It is only ever reached by a test that fails.
const Patience = 2 * time.Minute

// Home is a user with a state directory, a config and a working directory.
type Home struct {
	T testing.TB
	// Scratch holds the rest, and is the place for a test's own files.
	Scratch string
	// State is ROUSE_HOME, Config is ROUSE_CONFIG, and Work is where commands run.
	State, Config, Work string
	// Bin holds this user's binaries, if OwnBinaries has made a copy.
	Bin string
	// Env is the user's whole environment. Nothing of the test's own gets in but PATH.
	Env program.Env
}

var noteSourcesOnce = sync.OnceFunc(noteSources)

// New returns a home whose one channel records notices. At the test's end its
// jobs and worker are stopped, and a process that is left fails the test.
func New(tb testing.TB) *Home {
	tb.Helper()
	noteSourcesOnce()
	scratch, err := filepath.EvalSymlinks(tb.TempDir())
	require.NoError(tb, err)
	h := &Home{T: tb, Scratch: scratch}
	h.State, h.Config, h.Work = h.Path("state"), h.Path("config.yaml"), h.Path("work")
	for _, dir := range []string{h.Work, h.Path("user"), h.Path("notices")} {
		require.NoError(tb, os.Mkdir(dir, 0o700))
	}
	h.Env = program.Env{
		"PATH=" + Bin + ":" + os.Getenv("PATH"), "HOME=" + h.Path("user"), "ROUSE_HOME=" + h.State, "ROUSE_CONFIG=" + h.Config,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	h.Configure("")
	tb.Cleanup(h.shutDown)
	return h
}

// Path names a file in the scratch directory.
func (h *Home) Path(name ...string) string {
	return filepath.Join(append([]string{h.Scratch}, name...)...)
}

// With returns the same home, seen by a caller with these NAME=VALUE variables too.
func (h *Home) With(variables ...string) *Home {
	other := *h
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		other.Env = other.Env.With(name, value)
	}
	return &other
}

// For returns the same home, for use in a subtest, with a working directory of its own.
func (h *Home) For(tb testing.TB) *Home {
	tb.Helper()
	other := *h
	work, err := os.MkdirTemp(h.Scratch, "work")
	require.NoError(tb, err)
	other.T, other.Work = tb, work
	return &other
}

// Configure writes the config: the recording channel, named "recorder", and
// then more. More may go on with the list of channels, indented by two spaces.
func (h *Home) Configure(more string) {
	h.T.Helper()
	h.WriteConfig(fmt.Sprintf("notify:\n  - name: recorder\n    command: %s\n%s\n", h.Recorder("notices"), more))
}

// WriteConfig replaces the whole config.
func (h *Home) WriteConfig(text string) {
	h.T.Helper()
	require.NoError(h.T, os.WriteFile(h.Config+".new", []byte(text), 0o600))
	require.NoError(h.T, os.Rename(h.Config+".new", h.Config))
}

// Sh returns a config's command, as YAML, that runs a shell line.
func Sh(line string) string {
	argv, _ := json.Marshal([]string{"/bin/sh", "-c", line})
	return string(argv)
}

// Result is what a command printed, and its exit code.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Command prepares starter with these arguments.
func (h *Home) Command(args ...string) *exec.Cmd {
	return h.Program(filepath.Join(cmp.Or(h.Bin, Bin), "starter"), args...)
}

// Program prepares any program, as this user in the working directory.
func (h *Home) Program(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	h.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = h.Work, h.Env, 10*time.Second
	return cmd
}

// Finish runs a prepared command to its end.
func (h *Home) Finish(cmd *exec.Cmd) Result {
	h.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	require.NotErrorIs(h.T, err, exec.ErrWaitDelay, "%v left a process that holds its output open", cmd.Args)
	require.True(h.T, cmd.ProcessState != nil && cmd.ProcessState.Exited(), "%v: %v\n%s", cmd.Args, err, &stderr)
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Starter runs starter to its end, whatever its exit code.
func (h *Home) Starter(args ...string) Result {
	h.T.Helper()
	return h.Finish(h.Command(args...))
}

// Must is Starter for a command that must exit 0.
func (h *Home) Must(args ...string) Result {
	h.T.Helper()
	result := h.Starter(args...)
	require.Zero(h.T, result.Code, "starter %v\n%s%s", args, result.Stdout, result.Stderr)
	return result
}

// JSON runs starter with --json and decodes what it prints, whatever its exit code.
func JSON[T any](h *Home, args ...string) T {
	h.T.Helper()
	result := h.Starter(append([]string{"--json"}, args...)...)
	var value T
	require.NoError(h.T, json.Unmarshal([]byte(result.Stdout), &value), "starter %v\n%s%s", args, result.Stdout, result.Stderr)
	return value
}

// Run dispatches a task with these arguments to `run`, and returns its ID.
func (h *Home) Run(args ...string) task.ID {
	h.T.Helper()
	return JSON[api.Dispatched](h, append([]string{"run"}, args...)...).ID
}

// Client reaches the worker's API from the test's own process.
func (h *Home) Client() client.Client {
	return client.Client{Home: home.Home(h.State), Install: install.Install(cmp.Or(h.Bin, Bin)), Env: h.Env}
}

// Await returns the task once done holds. It starts no worker, and marks nothing as read.
func (h *Home) Await(id task.ID, what string, done func(task.Task) bool) task.Task {
	h.T.Helper()
	var t task.Task
	var err error
	Until(h.T, func() bool {
		t, err = api.Get.Call(context.Background(), h.Client().IfRunning(), api.GetRequest{TaskRequest: api.TaskRequest{ID: string(id)}, Peek: true})
		return err == nil && done(t)
	}, func() string {
		last, _ := json.Marshal(t)
		return fmt.Sprintf("task %s to be %s; last seen: %s %v", id, what, last, err)
	})
	return t
}

// Done returns the task once it is done.
func (h *Home) Done(id task.ID) task.Task {
	h.T.Helper()
	return h.Await(id, "done", func(t task.Task) bool { return t.State == task.Done })
}

// Eventually waits until a condition holds.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	Until(tb, holds, func() string { return what })
}

// Until is Eventually with words that are made only if it fails.
func Until(tb testing.TB, holds func() bool, what func() string) {
	tb.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s", what())
		}
		time.Sleep(pause)
	}
}
