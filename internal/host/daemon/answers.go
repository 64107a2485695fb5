package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/agent/waker"
	"github.com/rouse/rouse/task"
)

// answerPoll is how often a session's file is read while something waits for its turn to end.
const answerPoll = 500 * time.Millisecond

// noteGiven lists a result as unanswered in the session that gets it, so that a turn's death takes it back.
func (d *Daemon) noteGiven(reader task.SessionID, t task.Task, give func(*session.State, task.ID)) {
	if reader == "" {
		return
	}
	id, _ := d.sessions.Current(reader)
	state, err := d.sessions.Update(id, func(s *session.State) { give(s, t.ID) })
	if err != nil {
		d.Logger.Warn("a result was not noted in its session", "task", t.ID, "error", err)
	}
	d.sender.WatchTurn(id, state)
}

// ownSessionReads is told of a result that its session reads by itself.
func (d *Daemon) ownSessionReads(reader task.SessionID, t task.Task) {
	d.noteGiven(reader, t, (*session.State).Give)
}

// isBeingAnswered reports whether a turn that has a task's result may yet die. The next wake would then need the caller's environment.
func (d *Daemon) isBeingAnswered(id task.ID) bool {
	t, err := d.ledger.Get(context.Background(), id)
	if err != nil || t.Session == "" {
		return false
	}
	_, state := d.sessions.Current(t.Session)
	return state.IsAnswering(id, time.Now().Add(-waker.MaxAgentRun))
}

// collectAnswers moves what the hooks have seen become of messages from the session's file to their tasks.
func (d *Daemon) collectAnswers(ctx context.Context, id task.SessionID) {
	// The hook that asked may have given up by now, and what it noted still counts.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), temporalTimeout)
	defer cancel()
	// Two hooks at once would count one dead turn twice.
	unlock, err := d.collecting.Lock(ctx, id)
	if err != nil {
		return
	}
	defer unlock()
	state, _ := d.sessions.Get(id)
	d.sender.WatchTurn(id, state)
	for _, message := range state.Ended() {
		var err error
		for taskID := range message.Results {
			t, getErr := d.ledger.Get(ctx, taskID)
			switch {
			// A task that is newer than the message has only the ID of the one that was in it.
			case getErr != nil || t.CreatedAt.After(message.At):
			case message.State == task.WakeFailed:
				err = errors.Join(err, d.tasks.TurnFailed(ctx, taskID, message.Failure, d.pauseAfterDeadTurn(id, t)))
			case d.sessions.Owns(id, t.Session):
				err = errors.Join(err, d.tasks.Acknowledge(ctx, taskID))
			}
		}
		if err == nil {
			_, err = d.sessions.Update(id, func(s *session.State) { s.Forget(message) })
		}
		if err != nil {
			d.Logger.Warn("the answer to a wake was not stored", "session", id, "error", err)
		}
	}
}

// pauseAfterDeadTurn promises no wake that cannot be sent. Claude Code takes its
// jobs into the conversation that follows a /clear, which is never woken for them.
func (d *Daemon) pauseAfterDeadTurn(died task.SessionID, t task.Task) time.Duration {
	if !d.sessions.Owns(died, t.Session) || (!t.Delivery.Resume && !d.routeOf(t).Describe().Live) {
		return rouse.NoRetry
	}
	return d.sender.Rules(t).Deadline
}
