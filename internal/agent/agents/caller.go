package agents

import "github.com/rouse/rouse/task"

// Caller is the agent session that asked, with what it takes to reach it.
// It can hold a token: store it in an owner-only file, never in Temporal.
type Caller struct {
	// Agent is empty when agents are nested and the innermost is not known.
	Agent Name `json:"agent,omitempty"`
	// Session is empty when the agent did not say. It is never guessed.
	Session task.SessionID `json:"session,omitempty"`
	// PID is the agent's process, where the agent names it.
	PID int `json:"pid,omitempty"`
	// Socket is the Unix socket on which the session takes messages.
	Socket string `json:"socket,omitempty"`
	Token  string `json:"token,omitempty"`
	// File holds the conversation, for an agent that resumes by it.
	File string `json:"file,omitempty"`
	// Headless is set if the agent has no window, and so ends with its turn.
	Headless bool `json:"headless,omitempty"`
	// Mode is the permission mode, as the latest hook event that had one gave it.
	Mode string `json:"mode,omitempty"`
}
