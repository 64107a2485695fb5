package refresh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/task"
)

// remindBudget is how long the end of a turn waits for the files to be read.
const remindBudget = 500 * time.Millisecond

// RanInForeground notes that a session has run these tasks' commands itself, on the files as they are now.
func (r *Refresher) RanInForeground(ctx context.Context, id task.SessionID, tasks []task.ID) error {
	// The hook does not wait for a slow reading, and the run still counts.
	ctx = context.WithoutCancel(ctx)
	for _, taskID := range tasks {
		t, err := r.Store.Get(ctx, taskID)
		if errors.Is(err, task.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		found := r.changesTo(ctx, t)
		if _, err := r.sessions.Update(id, func(s *session.State) { s.Settle(taskID, found.id) }); err != nil {
			return err
		}
	}
	return nil
}

type stalePass struct {
	task    task.Task
	changes changes
}

// Remind returns a line for the person, if a turn has ended on passes that are stale and will not be run again.
// It says nothing twice of the same changes. rerun is the command that runs a task again.
func (r *Refresher) Remind(ctx context.Context, id task.SessionID, rerun string) (string, error) {
	r.poke()
	state, err := r.sessions.Get(id)
	reading, cancel := context.WithTimeout(ctx, remindBudget)
	defer cancel()
	stale := make([]stalePass, len(state.Checks))
	var group sync.WaitGroup
	for i, check := range state.Checks {
		group.Go(func() {
			t, _ := r.Store.Get(reading, check.Task)
			// A wake that is still to go tells the agent itself.
			if _, due := t.DueWake(); t.Passed() && t.Settled() && !due && (!t.MayRefresh() || !r.Watch(t)) {
				stale[i] = stalePass{t, r.changesTo(reading, t)}
			}
		})
	}
	group.Wait()
	stale = slices.DeleteFunc(stale, func(p stalePass) bool { return p.changes.id == "" || state.IsSettled(p.task.ID, p.changes.id) })
	if len(stale) == 0 || ctx.Err() != nil {
		return "", err
	}
	_, err = r.sessions.Update(id, func(s *session.State) {
		for _, pass := range stale {
			s.Settle(pass.task.ID, pass.changes.id)
		}
	})
	return reminder(stale[len(stale)-1], len(stale)-1, rerun), err
}

func reminder(newest stalePass, others int, rerun string) string {
	reason := newest.changes.Delta[0].Reason
	if len(newest.changes.Delta) > 1 {
		reason += ", and more"
	}
	what := "pass"
	if newest.task.Outcome.Kind != task.Succeeded {
		what = "result"
	}
	line := fmt.Sprintf("Rouse: the last %s of `%.60s` is stale (%.100s).", what, newest.task.Title, reason)
	if others > 0 {
		line += fmt.Sprintf(" `starter checks` lists %d more.", others)
	}
	line += fmt.Sprintf(" To run it again: %s %s", rerun, newest.task.ID)
	return strings.Join(strings.FieldsFunc(line, unicode.IsControl), " ")
}
