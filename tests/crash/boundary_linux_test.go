package crash

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(*seedFlag, 0)) }

// holdAt brings one task to each place, and lets them all go on after strike.
func (w *world) holdAt(places []place, strike func(held []*job)) {
	var held []*job
	for _, p := range places {
		j, release := p.reach(w, seeded())
		defer release()
		held = append(held, j)
	}
	strike(held)
}

func TestBlowAtEveryBoundary(t *testing.T) {
	t.Parallel()
	for _, b := range []blow{killWorker, reboot} {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.holdAt(boundaries, func(held []*job) { require.True(t, b.strike(w, held[0], seeded())) })
			w.requireKept()
		})
	}
	t.Run(killSupervisor.name, func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		w.holdAt([]place{atClaim, atRunning, atExit}, func(held []*job) {
			for _, j := range held {
				require.True(t, killSupervisor.strike(w, j, nil))
				require.Equal(t, task.Lost, w.awaitResult(j).Task.Outcome.Kind)
			}
		})
		w.requireKept()
	})
}

func TestDispatchOutlastsAStopDuringItsBaseline(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.holdAt([]place{atBaseline}, func([]*job) { w.Must("daemon", "stop") })
	require.Equal(t, 1, w.requireKept().acknowledged)
}

// rebootUnderJobs has a job for each way in which a PID can be reused.
func rebootUnderJobs(w *world) []*job {
	jobs := []*job{w.start(plan{}, inJob), w.start(plan{}, inJob), w.start(plan{}, inJob)}
	for _, j := range jobs {
		w.awaitRunning(j)
		dir := w.home().Task(j.id)
		rig.Eventually(w.T, "its first line and its PID to be stored", func() bool {
			return w.Read(dir.Path(home.LogFile)) != "" && dir.Has(home.JobFile) && w.Read(dir.Path(home.JobFile)) != ""
		})
	}
	w.reboot(0)
	for _, j := range jobs {
		j.open(inJob)
	}
	return jobs
}

func TestRebootSignalsNoBystander(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	jobs := rebootUnderJobs(w)
	require.Len(t, w.bystanders, 2)
	require.Equal(t, len(jobs), w.requireKept().outcomes[task.Lost])
	require.Contains(t, w.awaitResult(jobs[0]).Text, "The machine restarted while it ran")
	require.Equal(t, string(jobs[0].id)+" began", w.awaitResult(jobs[0]).Task.Tail)
}

func TestCancelSparesTheWorkerThatItsJobStarted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	first, second := w.Latch(), w.Latch()
	caller := w.Run("--shell", first.Wait()+"; starter daemon start; "+second.Wait())
	first.Reached()
	w.Must("daemon", "stop")
	first.Open()
	second.Reached()
	worker, other := w.WorkerPID(), w.start(plan{}, inJob)
	w.awaitRunning(other)
	w.Must("cancel", string(caller))
	require.Equal(t, worker, w.WorkerPID())
	other.open(inJob)
	require.Equal(t, 1, w.requireKept().outcomes[task.Succeeded])
}

// pastHeartbeat is longer than the heartbeat time-out of a job's activity.
const pastHeartbeat = 22 * time.Second

func TestPausedWorkerStartsNoSecondJob(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ending, lasting := w.start(fullPlan, inJob), w.start(fullPlan, inJob)
	w.awaitRunning(ending)
	w.awaitRunning(lasting)
	resume := w.pause(aWorker)
	ending.open(inJob)
	time.Sleep(pastHeartbeat)
	resume()
	w.awaitResult(ending)
	lasting.open(inJob)
	require.Equal(t, 2, w.requireKept().outcomes[task.Succeeded])
}

// The ledger's first migration runs between its file and the socket.
func TestKillsDuringTheFirstBoot(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, stage := range []string{
		home.WorkerLock, "temporal/schema-version", "temporal/temporal.db.new", "temporal/temporal.db", "temporal/visibility.db.new",
		"temporal/visibility.db", home.Identity, home.Ledger, home.Ledger + "-wal", home.Socket,
	} {
		worker := w.Program(filepath.Join(rig.Bin, "worker"))
		require.NoError(t, worker.Start())
		// No pause: some of these stages last a millisecond.
		for deadline := time.Now().Add(rig.Patience); !exists(w.home().Path(stage)) && !exists(w.home().Path(home.Socket)); {
			require.True(t, time.Now().Before(deadline), "no worker got to %s", stage)
		}
		require.NoError(t, worker.Process.Kill())
		_ = worker.Wait()
		require.Equal(t, syscall.SIGKILL, worker.ProcessState.Sys().(syscall.WaitStatus).Signal(), "the worker gave up before %s", stage)
		_ = os.Remove(w.home().Path(home.Socket))
	}
	w.start(fullPlan)
	require.Equal(t, 1, w.requireKept().outcomes[task.Succeeded])
}
