package api

import (
	"encoding/json"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// AppCallType says what a call to the app asks.
type AppCallType string

// The types of call.
const (
	CallJob    AppCallType = "job"
	CallCancel AppCallType = "cancel"
	CallState  AppCallType = "state"
	CallApply  AppCallType = "apply"
	CallWake   AppCallType = "wake"
	CallNotice AppCallType = "notice"
)

// AppCall is what every call to the app starts with.
type AppCall struct {
	Type    AppCallType    `json:"type"`
	Task    task.ID        `json:"task"`
	Job     string         `json:"job"`
	Owner   task.Owner     `json:"owner,omitempty"`
	Session task.SessionID `json:"session,omitempty"`
	// Meta is the spec's.
	Meta json.RawMessage `json:"meta,omitempty"`
}

// AppJob asks the app to run a job. The answer is 200 with a JobReport on each line, or 202 if reports follow by /v1/report.
type AppJob struct {
	AppCall
	Input json.RawMessage `json:"input,omitempty"`
	// Attempt counts from 1. AttemptID goes with each report by /v1/report.
	Attempt   int    `json:"attempt"`
	AttemptID string `json:"attempt_id"`
}

// JobReport is news of an attempt. An empty one is a heartbeat, and one with a result or an error is the last.
type JobReport struct {
	// Progress is any JSON of up to 4 KiB, which the task shows.
	Progress json.RawMessage `json:"progress,omitempty"`
	// Output is a line for the task's tail.
	Output string `json:"output,omitempty"`
	// Result is any JSON of up to 16 MiB, null too.
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
	// Final says that no further attempt could mend the error.
	Final bool `json:"final,omitempty"`
	// RetryAfter is how many seconds should pass before the next attempt.
	RetryAfter float64 `json:"retry_after,omitempty"`
}

// AppCancel tells the app that an attempt is no longer wanted.
type AppCancel struct {
	AppCall
	AttemptID string `json:"attempt_id"`
}

// AppState asks for the values that a task's keys have now. The answer is an AppStateReply.
type AppState struct {
	AppCall
	Input json.RawMessage `json:"input,omitempty"`
	Keys  []string        `json:"keys"`
}

// AppStateReply has a value for each key that was asked for. Null is a value like any other.
type AppStateReply struct {
	State map[string]json.RawMessage `json:"state"`
}

// AppApply asks the app to write a result. The answer is 2xx, or 409 with the reason as text if the app wrote nothing.
type AppApply struct {
	AppCall
	Input  json.RawMessage `json:"input,omitempty"`
	Result json.RawMessage `json:"result"`
	// State has the keys as the gate has just read them. Write only if they still hold.
	State map[string]json.RawMessage `json:"state"`
	// Accepted is set when a person has accepted a result that was held.
	Accepted bool `json:"accepted"`
}

// AppWake tells the session that asked of a result. Any 2xx answer acknowledges it.
type AppWake struct {
	AppCall
	Outcome  task.Outcome     `json:"outcome"`
	Verdict  envelope.Verdict `json:"verdict"`
	Standing task.Standing    `json:"standing"`
	// Result is left out if the job did not succeed.
	Result json.RawMessage `json:"result,omitempty"`
	// Text says the rest in words for a model. It holds nothing that the job gave.
	Text string `json:"text"`
}

// AppNotice brings a notice.
type AppNotice struct {
	AppCall
	Notice task.Notice `json:"notice"`
}
