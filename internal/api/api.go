// Package api is the wire contract of the worker's socket and ROUSE_LISTEN: each
// call is a POST with one JSON object in, and one JSON value out.
package api

import (
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// Endpoint ties a path to the types of its request and its reply.
type Endpoint[Request, Reply any] struct {
	Path    string
	Summary string
}

// None is an empty request or reply.
type None struct{}

// Stream is the reply of an endpoint that answers with bytes, not JSON.
type Stream struct{}

// The endpoints.
var (
	Status    = Endpoint[None, StatusReply]{"/v1/status", "Describe the worker"}
	Stop      = Endpoint[None, StatusReply]{"/v1/stop", "Stop the worker; jobs go on"}
	Dispatch  = Endpoint[DispatchRequest, Dispatched]{"/v1/dispatch", "Start the task that was staged under a ticket"}
	Get       = Endpoint[GetRequest, task.Task]{"/v1/get", "Return a task, at once or when its result is in"}
	List      = Endpoint[task.Filter, []task.Task]{"/v1/list", "List tasks, newest first"}
	Logs      = Endpoint[LogsRequest, Stream]{"/v1/logs", "Stream a job's log"}
	Cancel    = Endpoint[TaskRequest, Steered]{"/v1/cancel", "Stop a job and all that would follow it"}
	Accept    = Endpoint[AcceptRequest, Steered]{"/v1/accept", "Apply a result that waits for a decision, or try a failed apply again"}
	Dismiss   = Endpoint[TaskRequest, Steered]{"/v1/dismiss", "Give up a waiting result, or mark any other as read"}
	Redeliver = Endpoint[TaskRequest, Steered]{"/v1/redeliver", "Judge a result again and send it again"}
	ReadAll   = Endpoint[None, None]{"/v1/read-all", "Mark every result as read"}
	Ended     = Endpoint[TaskRequest, None]{"/v1/ended", "A supervisor's word that its job has ended"}
	Session   = Endpoint[SessionRequest, SessionReply]{"/v1/session", "Change a session's state, and return it"}
	Moved     = Endpoint[MovedRequest, Text]{"/v1/session-moved", "A hook's word that a session has moved; returns results to offer"}
	Relay     = Endpoint[RelayRequest, Text]{"/v1/session-relay", "Wait for a wake that only the session's own hook can deliver"}
	Stats     = Endpoint[StatsRequest, task.Stats]{"/v1/stats", "Count verdicts and decisions"}
	UI        = Endpoint[UIRequest, UIReply]{"/v1/ui", "Open the pages, and return their addresses"}
)

// MaxRequestBytes is the limit on a request's body. It has room for the largest input or result.
const MaxRequestBytes = task.MaxExactResultBytes + 1<<20

// StatusReply describes the worker.
type StatusReply struct {
	Running bool      `json:"running"`
	PID     int       `json:"pid,omitempty"`
	Home    string    `json:"home"`
	Version string    `json:"version,omitempty"`
	Started time.Time `json:"started_at,omitzero"`
	// Temporal is "embedded", or the cluster's address.
	Temporal  string `json:"temporal,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	TaskQueue string `json:"task_queue,omitempty"`
	// Jobs counts the tasks that are queued or running, and Delivering those
	// whose notice, apply, wake or report is still under way.
	Jobs       int      `json:"jobs"`
	Delivering int      `json:"delivering"`
	Inbox      int      `json:"inbox"`
	Problems   []string `json:"problems,omitempty"`
}

// DispatchRequest hands over a staged task. The spec itself never crosses the
// socket, so a caller that cannot write to the home cannot run anything.
type DispatchRequest struct {
	Ticket task.ID `json:"ticket"`
	// ID is the staged task's, so that a call that was cut short can be repeated.
	ID task.ID `json:"id"`
	// Waiting says that the caller will wait for the result, so no wake should race it.
	Waiting bool `json:"waiting,omitempty"`
}

// Dispatched is a task, with who will hear of it.
type Dispatched struct {
	task.Task
	// Told says, a sentence each, who will be told and how.
	Told []string `json:"told"`
	// Pushed is false when the result will only wait in the inbox.
	Pushed bool `json:"pushed"`
	// Existing is set when the ID was taken by this same request, and nothing new started.
	Existing bool     `json:"existing,omitempty"`
	Remarks  []string `json:"remarks,omitempty"`
}

// TaskRequest names a task, by its ID. On the socket, and with no owner given, a unique
// prefix will do, and "last" is the reader's newest task.
type TaskRequest struct {
	ID string `json:"id"`
	// Reader is the caller's session. If it is the one that asked, a result that
	// the reply carries counts as delivered, and its wake is cancelled.
	Reader task.SessionID `json:"reader,omitempty"`
	// Owner, if given, must be the task's. Any other task is not found.
	Owner task.Owner `json:"owner,omitempty"`
	// AllOwners finds the task whoever owns it. On ROUSE_LISTEN, a request with neither finds only a task that has no owner.
	AllOwners bool `json:"all_owners,omitempty"`
}

// GetRequest asks for a task.
type GetRequest struct {
	TaskRequest
	// Wait holds the reply until the result and the verdict are in.
	Wait bool `json:"wait,omitempty"`
	// Peek leaves the result unread.
	Peek bool `json:"peek,omitempty"`
}

// LogsRequest asks for a job's log.
type LogsRequest struct {
	TaskRequest
	// Follow keeps the stream open until the job ends.
	Follow bool `json:"follow,omitempty"`
	// Last, if above zero, starts at most this many bytes before the end.
	Last int64 `json:"last,omitempty"`
	// From starts at a place that /v1/last-lines gave.
	From int64 `json:"from,omitempty"`
	// Tail gives only the last few lines, as a terminal would show them.
	Tail bool `json:"tail,omitempty"`
	// Match, a regular expression, gives only the lines around the first line that
	// it matches, or nothing if there is none. With Follow, that line is waited for.
	Match string `json:"match,omitempty"`
}

// AcceptRequest accepts a waiting result.
type AcceptRequest struct {
	TaskRequest
	// Changes are the IDs of the verdict's changes that the person was shown. An empty list
	// covers no change. Default: those in the first notice that asked for a decision.
	Changes []envelope.ChangeID `json:"changes,omitzero"`
	// AnyProbe also covers whatever the probes give at the moment of the apply.
	AnyProbe bool `json:"any_probe,omitempty"`
}

// Steered is a task after a request to steer it.
type Steered struct {
	task.Task
	// Unchanged is set when there was nothing to do.
	Unchanged bool `json:"unchanged,omitempty"`
}

// SessionRequest changes a session. With only Session set, it changes nothing.
type SessionRequest struct {
	Session task.SessionID    `json:"session"`
	Set     map[string]string `json:"set,omitempty"`
	Unset   []string          `json:"unset,omitempty"`
	// Clear begins a new conversation. The keys stay.
	Clear bool `json:"clear,omitempty"`
	// Prompt notes that the human has prompted.
	Prompt bool `json:"prompt,omitempty"`
}

// SessionReply is a session's state.
type SessionReply struct {
	Session  task.SessionID    `json:"session"`
	Keys     map[string]string `json:"keys"`
	Cleared  time.Time         `json:"cleared_at,omitzero"`
	Prompted time.Time         `json:"prompted_at,omitzero"`
}

// MovedRequest says that a hook has noted something of a session.
type MovedRequest struct {
	Session task.SessionID `json:"session"`
	// Offer asks for the results that the session does not have yet.
	Offer bool `json:"offer,omitempty"`
	// MidTurn asks, after a tool call, for the news that the turn is holding back.
	MidTurn bool `json:"mid_turn,omitempty"`
}

// RelayRequest names the session whose hook is waiting.
type RelayRequest struct {
	Session task.SessionID `json:"session"`
	// Opened asks first for the wake that the session missed while it was closed.
	Opened bool `json:"opened,omitempty"`
}

// Text is a message for a session. It may be empty.
type Text struct {
	Text string `json:"text"`
}

// StatsRequest picks the tasks to count.
type StatsRequest struct {
	// Since leaves out older tasks. Default: all that are kept.
	Since task.Duration `json:"since,omitempty"`
}

// UIRequest asks for the pages' addresses.
type UIRequest struct {
	// ID makes the addresses lead to one task.
	ID string `json:"id,omitempty"`
}

// UIReply holds addresses with the token in them.
type UIReply struct {
	Inbox    string `json:"inbox,omitempty"`
	Temporal string `json:"temporal"`
}
