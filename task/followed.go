package task

import "time"

// Followed is a background job that an agent started by itself, and that Rouse only observes.
type Followed struct {
	// Output is the file in which the agent keeps the job's output and says how
	// it ended. It and the rest are empty until the job has started.
	Output    string    `json:"output,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	// AgentPID and AgentStart are the agent's process, with which the job dies.
	AgentPID   int    `json:"agent_pid,omitempty"`
	AgentStart uint64 `json:"agent_start,omitempty"`
}

// Followed returns nil unless the job is an agent's own.
func (s Spec) Followed() *Followed {
	if s.Adopted == nil {
		return nil
	}
	return s.Adopted.Followed
}
