//go:build bench

package bench

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

// tool is a job runner that calls the stamp program when a job has ended.
type tool struct {
	name string
	*stamps
	// dispatch prepares the call that submits a job.
	dispatch func(job ...string) *exec.Cmd
	// home is set for Rouse alone.
	home *rig.Home
}

// rouse runs with its default settings.
func rouse(t *testing.T, dir string) tool {
	t.Helper()
	h, s := rig.New(t), listen(t)
	h.Work = dir
	h.WriteConfig(fmt.Sprintf("notify:\n  - command: [%q]\n", s.program))
	h.Must("daemon", "start")
	return tool{name: "Rouse", stamps: s, home: h, dispatch: func(job ...string) *exec.Cmd {
		return command(h, filepath.Join(rig.Bin, "starter"), append([]string{"run", "--"}, job...)...)
	}}
}

func pueue(t *testing.T, dir string) tool {
	t.Helper()
	h, s := rig.New(t), listen(t)
	h.Work = dir
	bin := filepath.Join(cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(os.Getenv("HOME"), ".cache/rouse-tools")), "pueue/bin")
	settings := fmt.Sprintf("shared:\n  pueue_directory: %[1]s\n  runtime_directory: %[1]s\ndaemon:\n  callback: %q\n", filepath.Dir(s.program), s.program)
	h = h.With("PUEUE_CONFIG_PATH=" + h.Write(h.Path("pueue.yml"), settings))
	daemon := command(h, filepath.Join(bin, "pueued"))
	require.NoError(t, daemon.Start(), "run .ci/install-peers")
	t.Cleanup(func() { _, _ = daemon.Process.Kill(), daemon.Wait() })
	rig.Eventually(t, "pueued to listen", func() bool { return command(h, filepath.Join(bin, "pueue"), "parallel", "0").Run() == nil })
	return tool{name: "pueue", stamps: s, dispatch: func(job ...string) *exec.Cmd {
		return command(h, filepath.Join(bin, "pueue"), append([]string{"add", "--"}, job...)...)
	}}
}

func taskSpooler(t *testing.T, dir string) tool {
	t.Helper()
	h, s := rig.New(t), listen(t)
	h.Work = dir
	h = h.With("TS_SOCKET="+s.program+".ts", "TS_ONFINISH="+s.program, "TS_SLOTS=1000", "TS_MAXFINISHED=100000", "TMPDIR="+h.Scratch)
	require.NoError(t, command(h, "tsp").Run(), "run .ci/install-peers")
	t.Cleanup(func() { _ = command(h, "tsp", "-K").Run() })
	return tool{name: "task-spooler", stamps: s, dispatch: func(job ...string) *exec.Cmd { return command(h, "tsp", job...) }}
}

// command has no deadline and no pipes, which would be timed with it.
func command(h *rig.Home, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = h.Work, h.Env
	return cmd
}
