package crash

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestWorkerLogIsCapped(t *testing.T) {
	t.Parallel()
	const half = 10 << 20
	w := newWorld(t)
	w.Must("daemon", "start")
	for range 3 {
		w.Must("daemon", "stop")
		require.NoError(t, os.Truncate(w.home().Path(home.WorkerLog), half))
		w.Must("daemon", "start")
	}
	rig.Eventually(t, "one old log beside the new one", func() bool {
		logs, _ := filepath.Glob(w.home().Path("worker*.log"))
		return len(logs) == 2
	})
	log := w.Read(w.home().Path(home.WorkerLog))
	require.Less(t, len(log), half)
	require.Contains(t, log, `"serving"`)
}

func TestDeadChannelGrowsNoHistoryAndIsMentioned(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.channel.fail(true)
	j := w.start(plan{})
	eventsAfter := func(tries int) int {
		rig.Eventually(t, "the channel to be tried", func() bool { return w.channel.refused() >= tries })
		return strings.Count(w.History(j.id), `"eventId"`)
	}
	early := eventsAfter(2)
	require.Positive(t, early)
	require.Equal(t, early, eventsAfter(w.channel.refused()+2))
	require.Contains(t, w.Must("show", string(j.id)).Stdout, "has not reached hook yet")
	status := w.Must("daemon", "status")
	require.Contains(t, status.Stdout+status.Stderr, "Channel hook has been failing")
	require.Contains(t, w.Must("run", "--notify", "inbox", "--", "true").Stderr, "Channel hook has been failing")
	w.channel.fail(false)
	w.requireKept()
}

func TestSavedEnvironmentLastsOnlyWhileSomethingCanRunWithIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	// What is left when a worker and its caller die in the middle of a dispatch.
	abandoned, long := []home.TaskDir{w.home().Task("cut-short"), w.home().Staged("ticket")}, time.Now().Add(-2*time.Hour)
	for _, dir := range abandoned {
		require.NoError(t, os.MkdirAll(dir.Path(), home.DirMode))
		require.NoError(t, dir.WriteCaller(home.Caller{Env: w.Env}))
		require.NoError(t, os.Chtimes(dir.Path(), long, long))
	}
	held := w.start(plan{apply: true, stale: duringJob})
	require.True(t, w.Done(held.id).AwaitsDecision())
	w.start(plan{})
	w.requireKept()
	require.True(t, w.home().Task(held.id).Has(home.CallerFile), "an accept still needs it")
	// A first verdict that a slow machine left in doubt takes a second accept.
	rig.Eventually(t, "the result to be accepted", func() bool {
		held.write("accept", "")
		w.Starter("accept", string(held.id), "--seen", string(w.Done(held.id).Verdict.ID()))
		return !w.Done(held.id).AwaitsDecision()
	})
	require.Equal(t, 1, w.requireKept().applies[task.ApplyApplied])
	for _, dir := range abandoned {
		rig.Eventually(t, "the environment in "+dir.Path()+" to go", func() bool { return !dir.Has(home.CallerFile) })
	}
}
