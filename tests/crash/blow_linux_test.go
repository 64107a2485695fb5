package crash

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/rouse/rouse/tests/rig"
)

// blow is one thing that goes wrong, to a task or around it. strike reports
// whether it hit anything; one that found no target is not counted.
type blow struct {
	name   string
	strike func(w *world, j *job, r *rand.Rand) bool
}

var (
	killWorker = blow{"kill the worker", func(w *world, _ *job, _ *rand.Rand) bool { return w.kill(aWorker) }}
	killTwice  = blow{"kill the worker, and its successor as it boots", func(w *world, _ *job, r *rand.Rand) bool {
		hit := w.kill(aWorker)
		time.Sleep(spell(r, time.Second))
		return w.kill(aWorker) || hit
	}}
	pauseWorker = blow{"pause the worker", func(w *world, _ *job, r *rand.Rand) bool { return lasts(r, w.pause(aWorker)) }}
	stopWorker  = blow{"stop and start the worker", func(w *world, j *job, r *rand.Rand) bool {
		// A stop waits for an apply, so one that is being held must go on.
		time.AfterFunc(spell(r, time.Second), j.openAll)
		w.try(rig.Patience, "daemon", "stop")
		w.Must("daemon", "start")
		return true
	}}
	killSupervisor = blow{"kill a supervisor", func(w *world, j *job, _ *rand.Rand) bool {
		hit := w.kill(w.supervisorOf(j))
		j.orphaned.CompareAndSwap(false, hit)
		return hit
	}}
	pauseSupervisors = blow{"pause the supervisors", func(w *world, _ *job, r *rand.Rand) bool { return lasts(r, w.pause(aSupervisor)) }}
	killGuard        = blow{"kill the guard", func(w *world, _ *job, _ *rand.Rand) bool {
		// With worker and guard both gone and no job running, nothing is left: that is a reboot.
		w.Must("daemon", "start")
		guards := w.find(aGuard)
		hit := w.kill(aGuard)
		defer w.launch(w.newJob(plan{}, inJob)).open(inJob)
		rig.Eventually(w.T, "a new guard", func() bool {
			return slices.ContainsFunc(w.find(aGuard), func(pid int) bool { return !slices.Contains(guards, pid) })
		})
		return hit
	}}
	killStarters = blow{"kill starter", func(w *world, _ *job, r *rand.Rand) bool {
		w.midDispatch(r)
		return w.kill(aDispatch)
	}}
	pauseStarters = blow{"pause starter", func(w *world, _ *job, r *rand.Rand) bool {
		w.midDispatch(r)
		return lasts(r, w.pause(aDispatch))
	}}
	reboot     = blow{"reboot", func(w *world, _ *job, r *rand.Rand) bool { w.reboot(r.IntN(3)); return true }}
	cancelTask = blow{"cancel the task", func(w *world, j *job, r *rand.Rand) bool {
		j.stopped.Store(true)
		w.people.Go(func() { w.try(commandLimit, "cancel", string(j.id)) })
		time.Sleep(spell(r, 300*time.Millisecond))
		return j.acknowledged.Load()
	}}
	failServices = blow{"channel and agent fail", func(w *world, _ *job, r *rand.Rand) bool {
		w.channel.fail(true)
		w.agent.fail(true)
		return lasts(r, func() { w.channel.fail(false); w.agent.fail(false) })
	}}
	hangServices = blow{"channel and agent hang", func(w *world, _ *job, r *rand.Rand) bool {
		channel, agent := w.channel.hang(), w.agent.hang()
		return lasts(r, func() { channel(); agent() })
	}}

	localBlows = []blow{
		killWorker, killTwice, pauseWorker, stopWorker, killSupervisor, pauseSupervisors, killGuard,
		killStarters, pauseStarters, reboot, cancelTask, failServices, hangServices,
		cancelApplies, replaceBinaries, repeatID, powerCut,
	}
)

// midDispatch starts a few more dispatches, since each lasts only milliseconds.
func (w *world) midDispatch(r *rand.Rand) {
	for range callers {
		w.launch(w.newJob(randomPlan(r)))
	}
	time.Sleep(spell(r, 10*time.Millisecond))
}

// commandLimit is how long a person waits for a command.
const commandLimit = 20 * time.Second

func spell(r *rand.Rand, most time.Duration) time.Duration {
	return time.Duration(r.Int64N(int64(most)))
}

// lasts ends a fault after a while: mostly a moment, and at times past the time-outs of a step.
func lasts(r *rand.Rand, end func()) bool {
	duration := pick(r, 100*time.Millisecond, 300*time.Millisecond, time.Second, 4500*time.Millisecond)
	if end != nil {
		time.Sleep(duration)
		end()
	}
	return end != nil
}

// fault is a blow at a place.
type fault struct {
	blow
	at place
}

func (f fault) String() string { return f.name + " " + f.at.name }

func (w *world) inject(f fault, r *rand.Rand) (j *job, hit bool) {
	j, release := f.at.reach(w, r)
	defer release()
	return j, f.strike(w, j, r)
}
