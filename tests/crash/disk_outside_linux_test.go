//go:build outside

package crash

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

// onSmallDisk returns a world whose home is on a file system of its own, and a path on it to fill.
func onSmallDisk(t *testing.T) (w *world, filler string) {
	t.Helper()
	disk := t.TempDir()
	require.NoError(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=96m,mode=700"), "this test needs root")
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	w = newWorld(t)
	// The rig stops the home that it made, so that one's path leads to the disk.
	require.NoError(t, os.Mkdir(filepath.Join(disk, "state"), 0o700))
	require.NoError(t, os.Symlink(filepath.Join(disk, "state"), w.State))
	return w, filepath.Join(disk, "filler")
}

func (w *world) run(script string) *job { return &job{id: w.Run("--shell", script)} }

func TestJobThatFillsTheDiskGetsItsNotice(t *testing.T) {
	t.Parallel()
	w, filler := onSmallDisk(t)
	filled := w.awaitResult(w.run(fmt.Sprintf("cat /dev/zero > '%s'; echo out of room; exit 3", filler))).Task
	require.Equal(t, 3, *filled.Outcome.ExitCode)
	require.Contains(t, filled.Tail, "No space left on device")
	require.Contains(t, filled.Tail, "out of room")

	refused := w.Starter("run", "--", "true")
	require.NotZero(t, refused.Code)
	require.Empty(t, refused.Stdout)
	require.Regexp(t, "the disk that holds .* is full.*nothing was started: free some space", refused.Stderr)

	require.NoError(t, os.Remove(filler))
	flooded := w.awaitResult(w.run("yes | head -c 200000000; echo the result")).Task
	require.Contains(t, flooded.Tail, "the result")
	require.Contains(t, flooded.Outcome.Detail, "The disk was full")
}

func TestAllResumesWhenSpaceReturns(t *testing.T) {
	t.Parallel()
	w, filler := onSmallDisk(t)
	// Something else takes the last byte, and the reserve with it.
	fill := func() {
		w.Shell(fmt.Sprintf("rm -f '%s/reserve'; cat /dev/zero >> '%s' 2>/dev/null || true", w.State, filler))
	}
	var ending *job
	w.holdAt([]place{atRunning, atExit, atSend, atReceipt, atApply, atWake}, func(held []*job) {
		fill()
		ending = held[0]
	})
	w.await(ending, func() bool { return ending.has("ended") })
	fill()
	refused := w.Starter("run", "--", "true")
	require.NotZero(t, refused.Code)
	require.Contains(t, refused.Stderr, "is full")
	require.True(t, w.kill(aWorker))
	require.NotZero(t, w.Starter("run", "--", "true").Code)

	require.NoError(t, os.Remove(filler))
	require.Equal(t, 6, w.requireKept().outcomes[task.Succeeded])
	w.start(fullPlan)
	w.requireKept()
}
