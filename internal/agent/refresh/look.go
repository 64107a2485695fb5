package refresh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/engine/wake"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

const (
	// Files have come to rest after this long with no change. An agent at work pauses to think, so it is given longer.
	rest, restInTurn = 5 * time.Second, 20 * time.Second
	// restGrowth multiplies the rest with each try, so that a long turn does not spend them all.
	restGrowth = 4
	// turnStart is how long an agent may take to begin the turn that tells it of its own job's end.
	turnStart = 3 * time.Second
	// sendPatience is how long a look waits for a message that is going to the session.
	sendPatience = 2 * time.Second
)

// look does what is due for one result, and reports whether nothing more will be.
func (r *Refresher) look(ctx context.Context, t task.Task) (over bool, err error) {
	if notice, _ := t.DueWake(); notice.Kind != task.NoticeResult {
		return false, nil
	}
	if _, err := r.Store.Get(ctx, nextID(t)); err == nil {
		return true, r.giveWay(ctx, t)
	} else if !errors.Is(err, task.ErrNotFound) {
		return false, err
	}
	if !t.SessionHas && t.Passed() && r.sessionHasPass(ctx, t) {
		if err := r.keepQuiet(ctx, t, "it passes, as the agent has already been told"); err != nil {
			return false, err
		}
		t.SessionHas = true
	}
	if !t.MayRefresh() || !r.Home.Task(t.ID).Has(home.CallerFile) {
		return true, nil
	}
	// The turn is read before the files, so that an edit at its very end is seen.
	state, inTurn := r.turnOf(ctx, t)
	own, _ := r.sessions.Get(t.Session)
	found := r.changesTo(ctx, t)
	if found.moot || t.Verdict.Class == envelope.Discard {
		return true, nil
	}
	w := r.update(t, func(w *watch) {
		if w.changes != found.id {
			w.changes, w.since, w.cleared = found.id, time.Now(), false
		}
	})
	if found.id == "" || w.cleared || (t.SessionHas && own.IsSettled(t.ID, found.id)) {
		r.update(t, func(w *watch) { w.held = false })
		toBeOffered := state.Hooked && !state.Closed && !t.SessionHas
		return !inTurn && !t.Waking() && !toBeOffered, nil
	}
	turnIsOver := state.Hooked && !inTurn
	failureIsUntold := !t.Passed() && t.Wake != nil && t.Wake.State == task.WakePending
	if failureIsUntold || (!turnIsOver && time.Since(w.since) < restFor(t, inTurn)) || r.mustWait(t) {
		return false, nil
	}
	// The whole gate has the last word: a classifier may clear the changes, and a key or a condition may discard the result.
	if j := r.Judge(ctx, t); !j.Task.IsStale() {
		r.update(t, func(w *watch) { w.cleared = true })
		return task.IsMoot(j.Delta), nil
	}
	return r.runAgain(ctx, t)
}

// turnOf also counts a turn that is about to begin, or to be repeated.
func (r *Refresher) turnOf(ctx context.Context, t task.Task) (state session.State, inTurn bool) {
	if t.Session == "" {
		return state, false
	}
	_, state = r.sessions.Current(t.Session)
	wakeIsUnanswered := t.Waking() && t.Wake.State == task.WakeSent
	justEnded := t.Followed() != nil && time.Since(t.Outcome.EndedAt) < turnStart
	return state, wakeIsUnanswered || justEnded || state.HasLostResults() || r.InTurn(ctx, t)
}

func restFor(t task.Task, inTurn bool) time.Duration {
	period := rest
	if inTurn {
		period = restInTurn
	}
	for range t.Refreshes() {
		period *= restGrowth
	}
	return period
}

// mustWait holds while another check is being run again, or the session
// itself runs this one again, which will most likely overtake it.
func (r *Refresher) mustWait(t task.Task) bool {
	return slices.ContainsFunc(r.Open(), func(other task.Task) bool {
		return other.Outcome == nil && (other.Refreshed != nil || (other.IsRerunOf(t.Spec) && other.CreatedAt.After(t.CreatedAt)))
	})
}

// changes are those that make a result stale.
type changes struct {
	envelope.Delta
	// id is the same for as long as the files stay as they are. It is empty if there are no changes.
	id envelope.Digest
	// moot is set if nobody wants the result any more.
	moot bool
}

// changesTo reads only files and the conversation, since it is called often and probes and classifiers run programs.
func (r *Refresher) changesTo(ctx context.Context, t task.Task) changes {
	t.Contract.Kind = ""
	t.Envelope = slices.DeleteFunc(slices.Clone(t.Envelope), func(f envelope.Facet) bool {
		return f.Kind != envelope.Workspace && f.Kind != envelope.Conversation
	})
	delta := r.Judge(ctx, t).Delta
	found := changes{Delta: task.StaleChanges(delta), moot: task.IsMoot(delta)}
	for _, change := range found.Delta {
		found.id = envelope.Sum([]byte(string(found.id) + string(change.ID)))
	}
	return found
}

// sessionHasPass holds for a run whose session has the pass of an earlier one, and has not lost it with a turn that died.
func (r *Refresher) sessionHasPass(ctx context.Context, t task.Task) bool {
	if t.Refreshed == nil || t.Refreshed.KnownPass == "" {
		return false
	}
	known, err := r.Store.Get(ctx, t.Refreshed.KnownPass)
	return err == nil && known.DeadTurns == 0
}

// holdBack keeps a result from its session from now on, and reports whether it was too late for that.
func (r *Refresher) holdBack(ctx context.Context, t task.Task) (left bool, err error) {
	r.update(t, func(w *watch) { w.held = true })
	ctx, cancel := context.WithTimeout(ctx, sendPatience)
	defer cancel()
	return wake.HasLeft(ctx, r.Store, t)
}

// giveWay ends what a run owes its session, now that the next run owes it. A failure is told all the same.
func (r *Refresher) giveWay(ctx context.Context, t task.Task) error {
	if !t.Passed() {
		return nil
	}
	return r.keepQuiet(ctx, t, fmt.Sprintf("task %s runs it again on the newer files", nextID(t)))
}

// keepQuiet ends a pass's wake, and takes it out of the inbox unless it is the last word on stale files.
func (r *Refresher) keepQuiet(ctx context.Context, t task.Task, why string) error {
	left, err := r.holdBack(ctx, t)
	if err != nil || left || t.Session == "" {
		return err
	}
	if t.GaveUpWords() == "" {
		err = r.Store.MarkRead(ctx, t)
	}
	return errors.Join(err, wake.Drop(ctx, r.Store, t, why))
}
