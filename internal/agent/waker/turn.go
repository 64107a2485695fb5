package waker

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

const (
	// hookBusyLimit bounds the wait on a turn that only a hook told of: an
	// interrupted turn has no end event.
	hookBusyLimit = 2 * time.Minute
	statusTimeout = 5 * time.Second
)

// Activity holds wakes back during a turn, until a hook can take them with a tool's result.
// The agent would only queue them, and here they merge, stay fresh, and can still be cancelled by a read.
func (s *Sender) Activity(ctx context.Context, t task.Task, waited time.Duration) parts.SessionActivity {
	id, _ := s.Sessions.Current(t.Session)
	s.releasedMidTurn.Delete(t.Session)
	switch {
	case s.toolHooks.has(id):
		s.releasedMidTurn.Store(t.Session, true)
	case waited > MaxAgentRun:
	case s.agentIsRunning(id):
		return parts.SessionAnswering
	case s.inTurn(ctx, t, waited):
		return parts.SessionBusy
	}
	return parts.SessionIdle
}

// InTurn reports whether a task's session is at work, however long its turn has lasted.
func (s *Sender) InTurn(ctx context.Context, t task.Task) bool {
	id, _ := s.Sessions.Current(t.Session)
	return s.agentIsRunning(id) || s.inTurn(ctx, t, 0)
}

func (s *Sender) inTurn(ctx context.Context, t task.Task, waited time.Duration) bool {
	route, status := s.Route(t), agents.Unknown
	if route.own().Live {
		ctx, cancel := context.WithTimeout(ctx, statusTimeout)
		defer cancel()
		status = route.Agent.Status(ctx, route.Env)
	}
	_, state := s.Sessions.Current(t.Session)
	switch {
	case status == agents.Busy:
		// An agent may call itself busy for its background work, after its hook has said that the turn is over.
		return state.Busy || !state.Hooked
	case status == agents.Closed || status == agents.Replaced || (status == agents.Open && route.Agent.Agent == agents.Claude):
		return false
	}
	return state.Busy && waited < hookBusyLimit
}

// WatchTurn stands in for the hook that Codex lacks, which would tell of a turn that died.
// It reads the transcript for as long as the turn has a result unanswered.
func (s *Sender) WatchTurn(id task.SessionID, state session.State) {
	if !needsWatching(state) {
		return
	}
	if _, watched := s.watched.LoadOrStore(id, true); watched {
		return
	}
	go func() {
		died := s.awaitCodexFailure(id)
		if died {
			_, _ = s.Sessions.Update(id, func(state *session.State) {
				state.Follow(agents.Event{Kind: agents.TurnFailed, Failure: "an error of the model's API"}, time.Now())
			})
		}
		s.watched.Delete(id)
		// This also starts the next watch, if a turn has begun meanwhile.
		s.Noted(id)
	}()
}

func needsWatching(state session.State) bool {
	return state.Agent.Agent == agents.Codex && slices.ContainsFunc(state.Unanswered, func(u session.Unanswered) bool {
		return state.Busy && time.Since(u.At) < MaxAgentRun
	})
}

func (s *Sender) awaitCodexFailure(id task.SessionID) bool {
	const pause = 500 * time.Millisecond
	for size := int64(0); ; {
		time.Sleep(pause)
		state, _ := s.Sessions.Get(id)
		if !needsWatching(state) {
			return false
		}
		if info, err := os.Stat(state.Transcript); err == nil && info.Size() != size {
			if size = info.Size(); agents.CodexTurnFailed(state.Transcript) {
				return true
			}
		}
	}
}
