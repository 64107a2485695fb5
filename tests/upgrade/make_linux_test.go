//go:build fixture

package upgrade

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// TestMakeFixture writes the fixture with this build. It needs root, for a host
// name of its own. Once a release is out, its fixture must not be made again.
//
//	go test -tags fixture -run MakeFixture -count 1 ./tests/upgrade
func TestMakeFixture(t *testing.T) {
	host, err := os.Hostname()
	require.NoError(t, err)
	// Only this thread, which ends with the test, and its children get the new name.
	runtime.LockOSThread()
	require.NoError(t, syscall.Unshare(syscall.CLONE_NEWUTS))
	require.NoError(t, syscall.Sethostname([]byte("fixture")))

	require.NoError(t, os.Mkdir(madeIn, 0o700))
	h := &rig.Home{T: t, Scratch: madeIn, State: madeIn + "/state", Config: madeIn + "/config.yaml", Work: madeIn + "/work"}
	h.Env = program.Env{"PATH=/usr/bin:/bin", "HOME=" + madeIn, "ROUSE_HOME=" + h.State, "ROUSE_CONFIG=" + h.Config, "ORIGIN=from the saved environment"}
	powerOff := func() {
		rig.Eventually(t, "the home's processes to die", func() bool {
			left := h.Processes()
			for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
				for pid := range left {
					_ = syscall.Kill(pid, signal)
				}
			}
			return len(left) == 0
		})
	}
	t.Cleanup(func() { powerOff(); _ = os.RemoveAll(madeIn) })
	h.Write("notes.txt", "unchanged\n")
	h.Configure("")

	h.Done(h.Run("--id", "finished", "--shell", "echo 3 tests failed; exit 3"))
	h.Must("session", "set", "editor", "version=first")
	summary, ending := h.Latch(), h.Latch()
	h.Run("--id", "waiting", "--session", "editor", "--depends", "version", "--apply", `cat "$ROUSE_RESULT" > applied`,
		"--shell", summary.Wait()+`; echo a summary > "$ROUSE_RESULT"`)
	h.Must("session", "set", "editor", "version=second")
	summary.Open()
	require.True(t, h.Done("waiting").AwaitsDecision())
	h.Run("--id", "ended", "--watch", "notes.txt", "--shell", "echo before; "+ending.Wait()+"; echo after")
	h.Run("--id", "queued", "--after", "ended", "--shell", "echo $ORIGIN")
	h.Run("--id", "running", "--shell", "echo before; "+h.Latch().Wait())
	state := home.Home(h.State)
	rig.Eventually(t, "both jobs to print", func() bool {
		return h.Must("logs", "ended").Stdout+h.Must("logs", "running").Stdout == "before\nbefore\n"
	})
	require.Contains(t, h.History("queued"), "rouse.AwaitTurn")

	// The job ends while no worker can be started.
	h.Must("daemon", "stop")
	starting := flock.New(state.Path(home.StartLock))
	require.NoError(t, starting.Lock())
	defer starting.Close()
	ending.Open()
	rig.Eventually(t, "the exit record", func() bool { return state.Task(task.ID("ended")).Has(home.ExitFile) })
	powerOff()
	for _, name := range []string{home.Ledger, "temporal/temporal.db", "temporal/visibility.db"} {
		db, err := sql.Open("sqlite", state.Path(name))
		require.NoError(t, err)
		_, err = db.Exec("VACUUM")
		require.NoError(t, errors.Join(err, db.Close()))
	}
	pack(t, []string{rig.Bin, filepath.Clean(rig.Root()), os.Getenv("HOME") + "/", "@" + host + "@", "rouse-" + host + "-"})
}

func pack(t *testing.T, private []string) {
	t.Helper()
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	require.NoError(t, err)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	require.NoError(t, fs.WalkDir(os.DirFS(madeIn), ".", func(name string, entry fs.DirEntry, err error) error {
		wanted := strings.HasPrefix(name, "state/") || strings.HasPrefix(name, "work/")
		if err != nil || !wanted || !entry.Type().IsRegular() ||
			slices.Contains([]string{"reserve", home.WorkerLog, home.WorkerErr}, entry.Name()) {
			return err
		}
		content, err := os.ReadFile(filepath.Join(madeIn, name))
		require.NoError(t, err)
		content = bytes.ReplaceAll(content, bytes.TrimSpace(boot), []byte("an earlier boot"))
		for _, text := range private {
			require.False(t, bytes.Contains(content, []byte(text)), "%s holds %s", name, text)
		}
		file, err := archive.Create(name)
		require.NoError(t, err)
		_, err = file.Write(content)
		return err
	}))
	require.NoError(t, archive.Close())
	require.Less(t, packed.Len(), 100<<10)
	require.NoError(t, os.WriteFile(fixture, packed.Bytes(), 0o644))
}
