package wake

import (
	"context"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

func lockName(session task.SessionID) string { return "session:wakes:" + string(session) }

// HasLeft reports whether the session has a result, or a message with it is on its way.
// It waits for a send that is under way, so the answer stays true for a task whose wake is held back.
func HasLeft(ctx context.Context, s store.Store, t task.Task) (bool, error) {
	unlock, err := s.Lock(ctx, lockName(t.Session))
	if err != nil {
		return false, err
	}
	defer unlock()
	notice, _ := t.DueWake()
	tried, err := s.Wake(ctx, t.ID, notice.ID)
	if err != nil {
		return false, err
	}
	t, err = s.Get(ctx, t.ID)
	return t.SessionHas || tried.State == task.WakePending || tried.State == task.WakeSent || tried.State == task.WakeAcknowledged, err
}

// Drop ends the wake of a result that is held back and has not left. No prompt is offered it either.
func Drop(ctx context.Context, s store.Store, t task.Task, why string) error {
	notice, _ := t.DueWake()
	if err := s.PutWakes(ctx, store.Wake{Session: t.Session, Task: t.ID, Notice: notice.ID, At: t.VerdictTime(), Wake: skipped(why).Wake}); err != nil {
		return err
	}
	return s.MarkSessionHas(ctx, t.ID)
}

// RefreshNote says what Rouse will do about a check with refresh, or what it could not do.
// A stale pass comes in a wake only once Rouse has stopped trying.
func RefreshNote(t task.Task) (note string) {
	if t.Refreshed != nil {
		note = " It replaces task " + string(t.Refreshed.Task) + ", which was stale."
	}
	switch {
	case t.GaveUpWords() != "":
		return note + " " + t.GaveUpWords()
	case t.IsStale() && t.NotRefreshed != "":
		return note + " Rouse does not run it again, as " + t.NotRefreshed + "."
	case t.IsStale() && t.Contract.Refresh && !willRunAgain(t):
		return note + " Rouse could not run it again."
	case t.IsStale() || !t.MayRefresh():
		return note
	case t.Passed():
		return note + " If you change its files in this turn, Rouse runs it again, and tells you only if it fails."
	}
	return note + " If you change its files in this turn, Rouse runs it again and tells you."
}

// willRunAgain holds for a stale result that its session hears of all the same: a failure, or its agent's own job.
func willRunAgain(t task.Task) bool {
	return t.IsStale() && t.MayRefresh() && (!t.Passed() || t.Followed() != nil)
}

func runAgainWords(t task.Task) string {
	if t.Passed() {
		return "Do not rerun it: Rouse does, and tells you only if it fails."
	}
	return "The failure may still stand. Do not rerun it: Rouse does once your turn ends, and tells you."
}
