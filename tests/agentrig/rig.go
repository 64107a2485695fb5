//go:build outside

package agentrig

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/plumbing/program"
)

// Patience is how long anything may take on a loaded machine.
const Patience = 2 * time.Minute

// Rig is one agent, set up to talk to a mock model.
type Rig struct {
	Agent agents.Name
	Model *Model
	// Home is the scratch home, and Dir a project in it that the agent trusts.
	Home, Dir string
	// Bin is an empty folder that comes first on the PATH.
	Bin string
	// Env is the agent's whole environment. Change it before Start.
	Env program.Env

	t    testing.TB
	root string
	tmux string
	// gateway is set once OpenClaw's gateway runs.
	gateway bool
}

// New sets an agent up. What it starts ends with the test, but for processes
// that left both its process tree and its folders.
func New(tb testing.TB, agent agents.Name) *Rig {
	tb.Helper()
	home, err := os.UserHomeDir()
	require.NoError(tb, err)
	tools := filepath.Join(cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(home, ".cache", "rouse-tools")), "bin")
	require.FileExists(tb, filepath.Join(tools, string(agent)), "run .ci/install-agents %s", agent)

	// The path is short, since sockets live under it.
	root, err := os.MkdirTemp("/tmp", "rig")
	require.NoError(tb, err)
	root, err = filepath.EvalSymlinks(root)
	require.NoError(tb, err)
	r := &Rig{Agent: agent, Model: NewModel(tb), Home: root + "/home", Dir: root + "/home/project", Bin: root + "/bin", t: tb, root: root}
	tb.Cleanup(r.cleanUp)
	for _, dir := range []string{r.Dir, r.Bin, root + "/tmp"} {
		require.NoError(tb, os.MkdirAll(dir, 0o700))
	}
	for _, name := range []string{"node", "tmux"} {
		path, err := exec.LookPath(name)
		require.NoError(tb, err, "install %s", name)
		require.NoError(tb, os.MkdirAll(root+"/tools", 0o700))
		require.NoError(tb, os.Symlink(path, root+"/tools/"+name))
	}
	r.Env = program.Env{
		"HOME=" + r.Home, "TMPDIR=" + root + "/tmp", "PATH=" + r.Bin + ":" + tools + ":" + root + "/tools:/usr/bin:/bin",
		"SHELL=/bin/bash", "TERM=xterm-256color", "LANG=C.UTF-8", "DO_NOT_TRACK=1",
		"HTTP_PROXY=" + r.Model.URL, "HTTPS_PROXY=" + r.Model.URL, "NO_PROXY=127.0.0.1,localhost",
	}
	// Codex runs commands in a login shell, whose system profile may reset the PATH.
	r.Write(".profile", "export PATH="+program.Quote(r.Env.Get("PATH"))+"\n")
	r.configure()
	return r
}

// Write puts a file in the scratch home.
func (r *Rig) Write(name, content string) {
	r.t.Helper()
	path := filepath.Join(r.Home, name)
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(r.t, os.WriteFile(path, []byte(content), 0o600))
}

// Run runs a program in the project with the agent's environment, and returns
// what it printed on both streams. It must succeed.
func (r *Rig) Run(argv ...string) string {
	r.t.Helper()
	said, err := r.try(argv...)
	require.NoError(r.t, err, said)
	return said
}

func (r *Rig) try(argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	out, err := program.Command{Argv: argv, Dir: r.Dir, Env: r.Env}.Run(ctx)
	return string(out.Stdout) + string(out.Stderr), err
}

// Until waits for a condition, in the test's own goroutine.
func Until(tb testing.TB, what string, met func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(Patience); !met(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}
