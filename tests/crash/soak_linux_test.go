package crash

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

const (
	// callers is how many `starter run` go on at once.
	callers = 4
	// leastBatch keeps tasks in flight while a blow that missed is tried again.
	leastBatch = 2
)

func TestSoak(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.OwnBinaries()
	soak(w, localBlows)
}

// soak runs rounds, each a batch of tasks with one fault among them. No round
// waits for the last one's recovery. The seed fixes the tasks and the faults;
// how they interleave is up to the machine.
func soak(w *world, blows []blow) {
	r := rand.New(rand.NewPCG(*seedFlag, 0))
	faults := cmp.Or(*faultsFlag, max(len(blows), len(boundaries)*3/2))
	tasks := cmp.Or(*tasksFlag, 3*faults)
	nextBlow, nextBoundary := dealer(r, blows), dealer(r, boundaries)
	began, hits, landed := time.Now(), map[string]int{}, 0
	due := nextBlow()
	for round := 0; landed < faults || w.acknowledged() < tasks; round++ {
		require.Less(w.T, round, 10*faults, "too few faults land, or too few tasks are taken")
		f := fault{due, anyMoment}
		if round%3 != 0 {
			f.at = nextBoundary()
		}
		var batch sync.WaitGroup
		queue := make(chan *job, tasks+leastBatch)
		for range max(leastBatch, tasks*(landed+1)/faults-w.acknowledged()-1) {
			queue <- w.newJob(randomPlan(r))
		}
		close(queue)
		for range callers {
			batch.Go(func() {
				for j := range queue {
					w.dispatch(j)
				}
			})
		}
		w.decide()
		j, hit := w.inject(f, rand.New(rand.NewPCG(*seedFlag, uint64(round+1))))
		if hit {
			hits[f.name]++
			landed++
			due = nextBlow()
		}
		batch.Wait()
		w.T.Logf("%6.1fs %s: %s, hit: %t", time.Since(began).Seconds(), j.id, f, hit)
	}
	w.requireKept()
	w.decide()
	found := w.requireKept()
	require.GreaterOrEqual(w.T, found.acknowledged, tasks)
	w.T.Logf("seed %d: %d faults in %s: %v", *seedFlag, landed, time.Since(began).Round(time.Second), hits)
}

// dealer gives out items in shuffled order, and all of them before any again.
func dealer[T any](r *rand.Rand, items []T) func() T {
	var deck []T
	return func() T {
		if len(deck) == 0 {
			deck = slices.Clone(items)
			r.Shuffle(len(deck), func(a, b int) { deck[a], deck[b] = deck[b], deck[a] })
		}
		item := deck[0]
		deck = deck[1:]
		return item
	}
}

func (w *world) acknowledged() int {
	return len(slices.DeleteFunc(w.all(), func(j *job) bool { return !j.acknowledged.Load() }))
}

// decide has people accept or dismiss the results that they have been told are held.
func (w *world) decide() {
	for _, j := range w.all() {
		if j.decision != "" && !j.decided.Load() && slices.ContainsFunc(w.channel.of(j.id), func(d delivery) bool { return d.Task.AwaitsDecision() }) {
			j.decided.Store(true)
			w.people.Go(func() { w.decideOn(j, j.decision) })
		}
	}
}

func (w *world) decideOn(j *job, decision string) {
	j.write(decision, "")
	if stdout, _ := w.try(commandLimit, "--json", decision, string(j.id)); strings.Contains(stdout, `"`+string(task.ApplyDismissed)+`"`) {
		j.write("dismissed", "")
	}
}
