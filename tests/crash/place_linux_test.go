package crash

import (
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/tests/rig"
)

// place is a point in a task's life. reach dispatches a task and holds it there until release.
type place struct {
	name  string
	reach func(w *world, r *rand.Rand) (j *job, release func())
}

var (
	anyMoment = place{"at a random moment", func(w *world, r *rand.Rand) (*job, func()) {
		j := w.launch(w.newJob(randomPlan(r)))
		time.Sleep(time.Duration(r.Int64N(int64(600 * time.Millisecond))))
		return j, func() {}
	}}
	atBaseline = atLatch("during the baseline", inBaseline)
	atClaim    = place{"between claim and spawn", reachClaim}
	atRunning  = atLatch("while the job runs", inJob)
	atExit     = place{"between exit and record", reachExit}
	atSend     = atService("before the send", func(w *world) *service { return w.channel }, false)
	atReceipt  = atService("between send and receipt", func(w *world) *service { return w.channel }, true)
	atGate     = place{"between gate and apply", func(w *world, r *rand.Rand) (*job, func()) {
		j, release := atLatch("", inGate).reach(w, r)
		return j, func() {
			// Once a blow has opened the latch, a change could fall between the gate and the write.
			if j.isAt(inGate) && j.has("hold-"+string(inGate)) {
				j.write("state", "new\n")
			}
			release()
		}
	}}
	atApply = atLatch("during the apply", inApply)
	atWake  = atService("during the wake", func(w *world) *service { return w.agent }, true)

	boundaries = []place{atBaseline, atClaim, atRunning, atExit, atSend, atReceipt, atGate, atApply, atWake}
)

// fullPlan passes through every boundary.
var fullPlan = plan{apply: true, wake: true}

func (w *world) launch(j *job) *job {
	w.people.Go(func() { w.dispatch(j) })
	return j
}

// await waits for a task to get somewhere, unless an earlier fault has sent it another way.
func (w *world) await(j *job, there func() bool) {
	w.T.Helper()
	rig.Eventually(w.T, string(j.id)+" to reach its place", func() bool {
		held := slices.ContainsFunc(w.channel.of(j.id), func(d delivery) bool { return !d.Task.Applying() && !d.Task.ApplyRan() })
		return there() || held || (j.dispatched.Load() && !j.acknowledged.Load())
	})
}

func atLatch(name string, l latch) place {
	return place{name, func(w *world, _ *rand.Rand) (*job, func()) {
		j := w.launch(w.newJob(fullPlan, l))
		w.await(j, func() bool { return j.isAt(l) })
		return j, func() { j.open(l) }
	}}
}

func atService(name string, which func(*world) *service, afterTaking bool) place {
	return place{name, func(w *world, _ *rand.Rand) (*job, func()) {
		j := w.newJob(fullPlan)
		trap := which(w).trap(j.id, afterTaking)
		w.await(w.launch(j), func() bool {
			select {
			case <-trap.sprung:
				return true
			default:
				return false
			}
		})
		return j, func() { close(trap.released) }
	}}
}

// reachClaim holds a lease on the log, which the supervisor opens after its claim and before the spawn.
func reachClaim(w *world, r *rand.Rand) (*job, func()) {
	j, release := atBaseline.reach(w, r)
	dir := w.home().Task(j.id)
	log, err := os.OpenFile(dir.Path(home.LogFile), os.O_CREATE|os.O_RDONLY, home.FileMode)
	if !j.isAt(inBaseline) {
		return j, release
	}
	require.NoError(w.T, err)
	_, err = unix.FcntlInt(log.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	require.NoError(w.T, err)
	release()
	w.await(j, func() bool { return dir.Has(home.LaunchClaim) })
	return j, func() { _ = log.Close() }
}

// reachExit lets the job end while its supervisor is stopped.
func reachExit(w *world, r *rand.Rand) (*job, func()) {
	j, release := atRunning.reach(w, r)
	resume := w.pause(w.supervisorOf(j))
	if release(); resume == nil {
		return j, func() {}
	}
	w.await(j, func() bool { return j.has("ended") })
	return j, resume
}
