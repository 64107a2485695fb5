package wake

import (
	"context"
	"time"

	"github.com/rouse/rouse/internal/agents"
)

const (
	// hookBusyLimit bounds the wait on a turn that only a hook told of: an
	// interrupted turn has no end event.
	hookBusyLimit = 2 * time.Minute
	statusTimeout = 5 * time.Second
)

// sessionIsFree holds wakes back during a turn. The agent would only queue
// them, and here they merge, stay fresh, and can still be cancelled by a read.
func (c *Courier) sessionIsFree(ready []*parcel) bool {
	oldest, newest := ready[0], ready[len(ready)-1]
	id, route := oldest.task.Session, c.tasks.Route(newest.task)
	if c.agentIsRunning(id) {
		return time.Since(oldest.since) > maxAgentRun
	}
	status := agents.Unknown
	if route.own().Live {
		ctx, cancel := context.WithTimeout(context.Background(), statusTimeout)
		defer cancel()
		status = route.Agent.Status(ctx, route.Env)
	}
	state, _ := c.sessions.Get(id)
	switch {
	case status == agents.Busy:
		// An agent may call itself busy for its background work, after its hook has said that the turn is over.
		turnIsOver := !state.Busy && !state.Prompted.IsZero()
		return turnIsOver || time.Since(oldest.since) > maxAgentRun
	case status == agents.Closed || status == agents.Replaced || (status == agents.Open && route.Agent.Agent == agents.Claude):
		return true
	}
	return !state.Busy || time.Since(oldest.since) > hookBusyLimit
}
