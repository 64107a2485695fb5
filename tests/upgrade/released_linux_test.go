//go:build fixture

package upgrade

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// The last release.
const (
	releaseName   = "0.2.0"
	releaseCommit = "f612b5d"
)

var releasedFlag = flag.String("released", "", "a `directory` with the binaries of the last release (default: build them from the history)")

// installRelease puts the binaries of the last release into a new directory.
func installRelease(t *testing.T) string {
	t.Helper()
	if *releasedFlag == "" {
		return buildRelease(t, ":")
	}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(*releasedFlag)))
	return dir
}

// buildRelease builds the last release into a new directory, after the shell line edit has run in its source.
func buildRelease(t *testing.T, edit string) string {
	t.Helper()
	dir := t.TempDir()
	build := exec.Command("sh", "-ec", `git archive "$0" | tar -x -C "$1"; cd "$1"; `+edit+`; go build -o "$2/" ./starter ./worker`, releaseCommit, t.TempDir(), dir)
	build.Dir = rig.Root()
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return dir
}

// TestUpgradeUnderRunningProcesses covers what no stored fixture can: the
// release's supervisors and waiting commands live on beside this build's worker.
//
//	go test -tags fixture -run UnderRunning ./tests/upgrade
func TestUpgradeUnderRunningProcesses(t *testing.T) {
	bin := installRelease(t)
	h := rig.New(t).With("PATH=" + bin + ":" + os.Getenv("PATH"))
	job, apply := h.Latch(), h.Latch()
	h.Shell(fmt.Sprintf(`starter run --id long --shell "echo >> runs; echo before; %s; echo after; exit 5"`, job.Wait()))
	h.Shell(`starter run --id queued --after long -- true`)
	h.Shell(fmt.Sprintf(`starter run --id applying --probe true --apply "echo first >> applied; %s; echo second >> applied" -- true`, apply.Wait()))
	job.Reached()
	apply.Reached()
	var waits []*exec.Cmd
	for range 6 {
		waits = append(waits, h.Program(filepath.Join(bin, "starter"), "wait", "long"))
		require.NoError(t, waits[len(waits)-1].Start())
	}
	h.Shell("starter list")
	old := h.WorkerPID()

	h.Shell(fmt.Sprintf("cd %s; for name in starter worker; do cp %s/$name next; mv next $name; done", bin, rig.Bin))
	h.Shell("starter list")
	require.Equal(t, old, h.WorkerPID(), "the apply is under way")
	apply.Open()
	require.Equal(t, task.ApplyApplied, h.Done("applying").Apply.State)
	h.Shell("starter list")
	require.NotEqual(t, old, h.WorkerPID())

	job.Open()
	for _, wait := range waits {
		require.EqualError(t, wait.Wait(), "exit status 5")
	}
	require.Equal(t, "before\nafter", h.Notice("long", task.NoticeResult).Task.Tail)
	require.Equal(t, task.NotStarted, h.Notice("queued", task.NoticeResult).Task.Outcome.Kind)
	require.Equal(t, "\n", h.Read("runs"))
	require.Equal(t, "first\nsecond\n", h.Read("applied"))
	require.Equal(t, 2, strings.Count(h.Read(filepath.Join(h.State, home.WorkerLog)), `"msg":"serving"`))
}
