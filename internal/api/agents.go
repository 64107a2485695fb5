package api

import "github.com/rouse/rouse/task"

// The endpoints by which an agent gets a result with no wake.
var (
	Poll    = Endpoint[TaskRequest, task.Task]{"/v1/poll", "Return a task that its caller polls for, and hold its wake back until the next poll"}
	Follow  = Endpoint[DispatchRequest, Dispatched]{"/v1/follow", "Take the baseline of an agent's own job, or follow that job once it has started"}
	Verdict = Endpoint[TaskRequest, Text]{"/v1/verdict", "Wait for a followed job's verdict, and word it for its agent"}
)

// Stale is how a hook keeps track of a session's checks.
var Stale = Endpoint[StaleRequest, Text]{"/v1/stale", "Note the checks that a session ran in the foreground, and word its stale passes for the person"}

// StaleRequest says what has happened in a session that has run checks.
type StaleRequest struct {
	Session task.SessionID `json:"session"`
	// Ran lists the tasks whose commands the agent has just run in the foreground.
	Ran []task.ID `json:"ran,omitempty"`
	// TurnEnded asks for the line that tells of stale passes.
	TurnEnded bool `json:"turn_ended,omitempty"`
}
