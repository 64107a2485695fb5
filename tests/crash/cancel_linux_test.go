package crash

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

// cancelApplies cancels two more tasks: one whose apply waits for its gate, and one whose apply is writing.
var cancelApplies = blow{"cancel during applies", func(w *world, _ *job, r *rand.Rand) bool {
	waiting := w.cancelAt(atLatch("", inGate), inGate, r)
	return w.cancelAt(atApply, inApply, r) && waiting
}}

// cancelAt lets the task go on only once the cancel has been taken, and reports whether it was still held then.
func (w *world) cancelAt(at place, l latch, r *rand.Rand) bool {
	j, release := at.reach(w, r)
	defer release()
	j.stopped.Store(true)
	w.people.Go(func() { w.try(commandLimit, "cancel", string(j.id)) })
	for deadline := time.Now().Add(commandLimit); j.isAt(l) && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if w.recordOf(j.id).Interrupted != "" {
			j.cancelledInTime.Store(!j.has("applies"))
			return true
		}
	}
	return false
}

func TestCancelStopsAnApplyThatWaitsAndSparesOneThatWrites(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	require.True(t, cancelApplies.strike(w, nil, seeded()))
	require.Equal(t, map[task.ApplyState]int{task.ApplySkipped: 1, task.ApplyApplied: 1}, w.requireKept().applies)
}
