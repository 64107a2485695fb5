package crash

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// repeatID asks again under the ID of a task that is known: once for the same job, and once for another.
var repeatID = blow{"use a known ID again", func(w *world, j *job, _ *rand.Rand) bool {
	if !j.acknowledged.Load() {
		return false
	}
	w.try(rig.Patience, j.args()...)
	// If this ran, the checker would find a second launch.
	stdout, _ := w.try(rig.Patience, "run", "--id", string(j.id), "--dir", j.dir, "--shell", "echo >> runs")
	if stdout != "" {
		w.witness(sharedID, "another request was accepted as %s", j.id)
	}
	return true
}}

// reusedIDs is how many IDs are in use at once.
const reusedIDs = 4

// TestSoakOfExpiredIDs has a home of its own, since its short retention deletes
// the records and logs that the other soak's checker compares.
func TestSoakOfExpiredIDs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.reuseExpiredIDs(cmp.Or(*faultsFlag/4, 3), killWorker, stopWorker, pauseWorker)
	found := w.checkReuse()
	t.Log(found)
	require.Empty(t, found.breaches)
}

// reuseExpiredIDs runs rounds, in each of which every ID goes to a new job as soon as it is free.
func (w *world) reuseExpiredIDs(rounds int, blows ...blow) {
	w.WriteConfig(w.Read(w.Config) + "retention: 1s\n")
	r := seeded()
	nextBlow := dealer(r, blows)
	for range rounds {
		var round sync.WaitGroup
		var j *job
		for i := range reusedIDs {
			next := w.newJob(plan{code: pick(r, 0, 0, 7), seconds: pick(r, 0, 0.3), apply: r.IntN(2) == 0})
			next.reusedID, j = task.ID(fmt.Sprint("reused-", i)), next
			round.Go(func() { w.dispatchOnceFree(next) })
		}
		round.Wait()
		if len(blows) > 0 {
			time.Sleep(spell(r, 300*time.Millisecond))
			nextBlow().strike(w, j, r)
		}
	}
}

func (w *world) dispatchOnceFree(j *job) {
	for deadline := time.Now().Add(w.patience); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if stdout, _ := w.try(rig.Patience, j.args()...); stdout != "" {
			j.acknowledged.Store(true)
			return
		}
		// A result expires only once it has been read, and waits for no decision.
		w.try(commandLimit, "dismiss", string(j.reusedID))
	}
	w.witness(leftOpen, "%s never became free for %s", j.reusedID, j.id)
}

// checkReuse tells the jobs that shared an ID apart by their directories.
func (w *world) checkReuse() *findings {
	noticesOf := func(j *job) []delivery {
		return slices.DeleteFunc(w.channel.of(j.reusedID), func(d delivery) bool { return d.Task.Dir != j.dir })
	}
	jobs := slices.DeleteFunc(w.all(), func(j *job) bool { return !j.acknowledged.Load() })
	w.drains(func() int { return len(w.recorded(task.Filter{Open: true})) })
	f := w.newFindings()
	owners := map[string]task.ID{}
	for _, j := range jobs {
		f.acknowledged++
		notices := noticesOf(j)
		if len(notices) == 0 {
			f.breach(lostNotice, "%s, as %s", j.id, j.reusedID)
		}
		if runs := len(j.lines("runs")); runs != 1 {
			f.breach(sharedID, "%s, as %s, ran %d times", j.id, j.reusedID, runs)
		}
		for _, notice := range notices {
			if why := j.untruth(notice.Task, j.output()); why != "" {
				f.breach(falseNotice, "%s of %s %s", notice.ID, j.id, why)
			}
			// A receiver drops a notice whose ID it has seen.
			if owner, seen := owners[notice.ID]; !seen {
				owners[notice.ID] = j.id
				f.notices++
			} else if owner != j.id {
				f.breach(sharedID, "%s and %s were both told as %s", owner, j.id, notice.ID)
			}
			if apply := notice.Task.Apply; apply != nil && apply.State == task.ApplyApplied && !j.has("applies") {
				f.breach(sharedID, "%s was told as applied, and never was", j.id)
			}
		}
		if applies := j.lines("applies"); len(applies) > 1 {
			f.breach(doubleApply, "%s: %s", j.id, strings.Join(applies, ", "))
		}
	}
	return f
}
