package local

import (
	"slices"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

const (
	// A stop waits this long for the next task to get past such a point, and looks this often.
	stopPatience = 2 * time.Second
	stopPoll     = 5 * time.Millisecond
)

// AwaitSafeStop holds a stop while tasks are at a point where no supervisor would
// bring a worker back: before the launch, or between the exit and the notice.
func (m *Machine) AwaitSafeStop() {
	fewest, since := -1, time.Now()
	for time.Since(since) < stopPatience {
		left := len(slices.DeleteFunc(m.OpenTasks(), func(t task.Task) bool { return !m.needsThisWorker(t) }))
		if left == 0 {
			return
		}
		if fewest < 0 || left < fewest {
			fewest, since = left, time.Now()
		}
		time.Sleep(stopPoll)
	}
}

func (m *Machine) needsThisWorker(t task.Task) bool {
	if t.Outcome != nil {
		return slices.ContainsFunc(t.Notices, func(notice task.Issued) bool {
			return notice.Sends == nil || slices.ContainsFunc(notice.Sends, func(send task.Send) bool { return send.State == task.SendPending && send.Error == "" })
		})
	}
	dir := m.Dir(t.ID)
	waitsItsTurn := t.Waits && t.State == task.Queued
	return t.RunsHere() && !waitsItsTurn && (!dir.Has(home.LaunchClaim) || dir.Has(home.ExitFile))
}
