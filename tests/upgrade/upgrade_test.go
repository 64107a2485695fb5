// Package upgrade tests that this build opens the state of each release,
// and refuses that of a later one.
package upgrade

import (
	"archive/zip"
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	fixture = "testdata/state.zip"
	// madeIn is the one path that the fixtures hold.
	madeIn = "/tmp/rouse-fixture"
)

// everyStage names the state that a release's binaries left when all their processes were killed at once.
func everyStage(release string) string { return "testdata/every-stage-" + release + ".zip" }

// keepAll keeps a fixture's finished tasks from expiring as it ages.
const keepAll = "retention: 876000h"

// restore unpacks a fixture into a new home, and points its tasks at that home's config and working directory.
func restore(t *testing.T, fixture string) *rig.Home {
	t.Helper()
	h := rig.New(t)
	h.Configure(keepAll)
	archive, err := zip.OpenReader(fixture)
	require.NoError(t, err)
	defer archive.Close()
	encode := func(path string) string { return `"` + base64.StdEncoding.EncodeToString([]byte(path)) + `"` }
	move := strings.NewReplacer(madeIn, h.Scratch, encode(madeIn+"/work"), encode(h.Work), encode(madeIn+"/work/repo"), encode(h.Work+"/repo"))
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		require.NoError(t, err)
		if filepath.Base(file.Name) == home.RequestFile || filepath.Ext(file.Name) == ".jsonl" {
			content = []byte(move.Replace(string(content)))
		}
		require.NoError(t, os.MkdirAll(filepath.Dir(h.Path(file.Name)), home.DirMode))
		require.NoError(t, os.WriteFile(h.Path(file.Name), content, home.FileMode))
	}
	return h
}

func TestFirstReleasesStateOpens(t *testing.T) {
	t.Parallel()
	h := restore(t, fixture)
	h.Must("daemon", "start")

	ended := h.Notice("ended", task.NoticeResult).Task
	require.Equal(t, task.Succeeded, ended.Outcome.Kind)
	require.Equal(t, "before\nafter", ended.Tail)
	require.Equal(t, envelope.Applicable, ended.Verdict.Class, ended.Verdict.Reasons)
	running := h.Notice("running", task.NoticeResult).Task
	require.Equal(t, task.Lost, running.Outcome.Kind)
	require.Equal(t, "before", running.Tail)
	require.Equal(t, "from the saved environment", h.Notice("queued", task.NoticeResult).Task.Tail)

	finished := rig.JSON[task.Task](h, "show", "finished")
	require.Equal(t, "3 tests failed", finished.Tail)
	require.Equal(t, 3, *finished.Outcome.ExitCode)
	require.Equal(t, "3 tests failed\n", h.Must("logs", "finished").Stdout)
	require.Empty(t, h.Notices("finished"))

	require.True(t, rig.JSON[task.Task](h, "show", "waiting").AwaitsDecision())
	require.Equal(t, task.ApplyApplied, acceptAsShown(h, "waiting").Apply.State)
	require.Equal(t, "a summary\n", h.Read("applied"))
	require.Contains(t, h.Must("session", "show", "editor").Stdout, "second")

	log := h.Read(filepath.Join(h.State, home.WorkerLog))
	require.NotContains(t, log, "started again from its record", "the open workflows replay")
}
