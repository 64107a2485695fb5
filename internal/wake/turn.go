package wake

import (
	"context"
	"time"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/task"
)

const (
	// hookBusyLimit bounds the wait on a turn that only a hook told of: an
	// interrupted turn has no end event.
	hookBusyLimit = 2 * time.Minute
	statusTimeout = 5 * time.Second
)

// Activity holds wakes back during a turn. The agent would only queue them, and
// here they merge, stay fresh, and can still be cancelled by a read.
func (s *Sender) Activity(ctx context.Context, t task.Task, waited time.Duration) activities.SessionActivity {
	switch {
	case waited > maxAgentRun:
	case s.agentIsRunning(t.Session):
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
	state, _ := s.Sessions.Get(t.Session)
	switch {
	case status == agents.Busy:
		// An agent may call itself busy for its background work, after its hook has said that the turn is over.
		return state.Busy || !state.Hooked
	case status == agents.Closed || status == agents.Replaced || (status == agents.Open && route.Agent.Agent == agents.Claude):
		return false
	}
	return state.Busy && waited < hookBusyLimit
}
