package crash

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/tests/rig"
)

// powerCut is a reboot in which the embedded server loses its last writes, which it does not sync.
var powerCut = blow{"cut the power", func(w *world, j *job, r *rand.Rand) bool {
	takeBack := w.rememberTemporal()
	j.openAll()
	w.midDispatch(r)
	time.Sleep(spell(r, 2*time.Second))
	w.rebootAfter(takeBack, r.IntN(3))
	return true
}}

// rememberTemporal copies the embedded server's files, and returns what puts them back.
func (w *world) rememberTemporal() (takeBack func()) {
	w.Must("daemon", "start")
	files, earlier := w.home().Path(home.Temporal), w.T.TempDir()
	resume := w.pause(aWorker)
	require.NotNil(w.T, resume)
	rig.Eventually(w.T, "the worker to stand still", func() bool {
		return !slices.ContainsFunc(w.find(aWorker), func(pid int) bool { return !slices.Contains(stat(pid), "T") })
	})
	require.NoError(w.T, os.CopyFS(earlier, os.DirFS(files)))
	resume()
	return func() {
		require.NoError(w.T, os.RemoveAll(files))
		require.NoError(w.T, os.Rename(earlier, files))
	}
}

func TestTemporalGoesBackToEachBoundaryAfterTheTasksAreDone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var takeBack func()
	w.holdAt(boundaries, func([]*job) { takeBack = w.rememberTemporal() })
	before := w.requireKept()
	w.rebootAfter(takeBack, 0)
	// The records are done, so only the workflows can tell when they have caught up. The first task had none yet.
	for _, j := range w.all()[1:] {
		rig.Eventually(t, "the workflow of "+string(j.id)+" to end again", func() bool {
			return strings.Contains(w.History(j.id), "EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED")
		})
	}
	require.Equal(t, before, w.requireKept(), "nothing was sent, woken or applied again")
}
