package crash

import (
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// waiters is how many `starter wait` a replacement of the binaries finds running.
const waiters = 3

// replaceBinaries upgrades the home under waiting commands and an apply.
var replaceBinaries = blow{"replace the binaries", func(w *world, j *job, r *rand.Rand) bool {
	w.Must("daemon", "start")
	awaited := w.newJob(plan{}, inJob)
	w.dispatch(awaited)
	var waits sync.WaitGroup
	for range waiters {
		waits.Go(func() {
			if stdout, stderr := w.try(rig.Patience, "wait", string(awaited.id)); !strings.Contains(stdout, awaited.output()) {
				w.witness(brokenWait, "%s: %s%s", awaited.id, stdout, stderr)
			}
		})
	}
	applying, release := atApply.reach(w, r)
	old, before := w.WorkerPID(), w.workerStarts()

	w.ReplaceBinaries()
	// A command that replaces the worker returns only when the old one has gone, and so has cut the apply.
	w.try(rig.Patience, "list", "--limit", "1")
	// The worker stays while any apply is due, so those that are being held must go on.
	release()
	j.openAll()
	rig.Eventually(w.T, "the worker to be replaced", func() bool { w.try(rig.Patience, "list", "--limit", "1"); return w.WorkerPID() != old })
	w.witnessCutApply(applying)
	awaited.open(inJob)
	waits.Wait()
	if restarts := w.workerStarts() - before; restarts > 1 {
		w.witness(extraRestart, "%d restarts for one replacement", restarts)
	}
	return true
}}

// witnessCutApply is for an apply that nothing but an orderly stop has disturbed.
func (w *world) witnessCutApply(j *job) {
	if !j.isAt(inApply) {
		return
	}
	rig.Eventually(w.T, "the apply of "+string(j.id)+" to end", func() bool { return w.recordOf(j.id).ApplyRan() })
	if apply := w.recordOf(j.id).Apply; apply.State != task.ApplyApplied {
		w.witness(cutApply, "%s: %+v", j.id, apply)
	}
}

func (w *world) workerStarts() int {
	return strings.Count(w.Read(w.home().Path(home.WorkerLog)), `"msg":"serving"`)
}
