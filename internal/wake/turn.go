package wake

import (
	"context"
	"slices"
	"time"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/session"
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
func (s *Sender) Activity(ctx context.Context, t task.Task, waited time.Duration) activities.SessionActivity {
	id, _ := s.Sessions.Current(t.Session)
	s.releasedMidTurn.Delete(t.Session)
	switch {
	case s.toolHooks.has(id):
		s.releasedMidTurn.Store(t.Session, true)
	case waited > maxAgentRun:
	case s.agentIsRunning(id):
		return activities.SessionAnswering
	case s.inTurn(ctx, t, waited):
		return activities.SessionBusy
	}
	return activities.SessionIdle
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

// watchCodexTurn stands in for the hook that Codex lacks, which would tell of a turn that died.
// If the worker stops meanwhile, the human is still told when the wake's deadline passes.
func (s *Sender) watchCodexTurn(id task.SessionID, marker string, patience time.Duration) {
	const pause = 500 * time.Millisecond
	for began := time.Now(); time.Since(began) < patience; time.Sleep(pause) {
		state, _ := s.Sessions.Get(id)
		i := slices.IndexFunc(state.Wakes, func(m session.Message) bool { return m.Marker == marker })
		if i < 0 {
			return
		}
		if state.Wakes[i].State == task.WakeSent && agents.CodexTurnFailed(state.Transcript) {
			_, _ = s.Sessions.Update(id, func(state *session.State) {
				state.Follow(agents.Event{Kind: agents.TurnFailed, Failure: "an error of the model's API"}, time.Now())
			})
			s.Noted(id)
			return
		}
	}
}
