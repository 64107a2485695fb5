// Package session keeps what hooks and wakes have noted of each session. It is
// one small file a session, not a table in the ledger, because a hook must be
// able to note a prompt or a /clear while the worker is down.
package session

import (
	"crypto/rand"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/task"
)

// Format is the version of a session's file.
const Format = 1

// wakeMemory is how long a wake is remembered, for a late acknowledgement.
const wakeMemory = 24 * time.Hour

// State is what is known of one session. Its times are only compared with
// their own earlier values, so a clock that jumps misleads nobody.
type State struct {
	Format int `json:"format"`
	// Cleared is when the conversation was last cleared or replaced.
	Cleared time.Time `json:"cleared,omitzero"`
	// Prompted is when the human last prompted.
	Prompted time.Time `json:"prompted,omitzero"`
	// Busy is set from a prompt to the end of its turn.
	Busy bool `json:"busy,omitempty"`
	// Closed is set from the session's end until it starts again.
	Closed bool `json:"closed,omitempty"`
	// Dispatched is set once the session has started a task.
	Dispatched bool          `json:"dispatched,omitempty"`
	Agent      agents.Caller `json:"agent,omitzero"`
	// Dir is where the agent works, which need not be where its jobs run.
	Dir   string `json:"dir,omitempty"`
	Wakes []Wake `json:"wakes,omitempty"`
	// Offer is the last list of results given to a prompt hook. It is
	// acknowledged once the hook has passed it on.
	Offer Wake `json:"offer,omitzero"`
	// BudgetTold is when the human was last told that the budget is spent.
	BudgetTold time.Time `json:"budget_told,omitzero"`
}

// Wake is one message to the session.
type Wake struct {
	// Marker is random, and stands in the message.
	Marker string `json:"marker"`
	// Rounds names each task in it, with the number of its delivery.
	Rounds map[task.ID]int `json:"rounds"`
	At     time.Time       `json:"at"`
	// State is pending from just before the send until it is known how that went.
	State task.WakeState `json:"state"`
}

// NewWake returns a pending wake for no task yet.
func NewWake() Wake {
	return Wake{Marker: "rouse-" + strings.ToLower(rand.Text()), Rounds: map[task.ID]int{}, At: time.Now(), State: task.WakePending}
}

// Mark adds the marker to the wake's text.
func (w Wake) Mark(text string) string { return text + " [" + w.Marker + "]" }

// Reach updates how the session is reached. An event that does not know the
// permission mode leaves the known one.
func (s *State) Reach(agent agents.Caller) {
	if agent.Mode == "" && agent.PID == s.Agent.PID {
		agent.Mode = s.Agent.Mode
	}
	s.Agent = agent
}

// Follow notes a hook's event, and reports whether it is a prompt by the human.
func (s *State) Follow(event agents.Event, now time.Time) (byHuman bool) {
	s.Closed = event.Kind == agents.End
	// Later events follow the agent's shell from folder to folder.
	if s.Dir == "" || (event.Kind == agents.Start && event.Source != "compact" && event.Dir != "") {
		s.Dir = event.Dir
	}
	switch {
	case event.Kind == agents.Prompt:
		s.Busy = true
		if byHuman = !s.acknowledge(event.Prompt) && !event.Automatic; byHuman {
			s.Prompted = now
		}
	case event.Replaced() || (event.Kind == agents.Start && event.Source == "clear"):
		s.Cleared, s.Busy = now, false
	// A conversation is compacted in the middle of a turn.
	case event.Source != "compact":
		s.Busy = false
	}
	return byHuman
}

// acknowledge marks the wakes whose markers a prompt holds, and reports whether
// there were any. A marker counts once, so a person who quotes it is still a person.
func (s *State) acknowledge(prompt string) bool {
	found := false
	for i, wake := range s.Wakes {
		if wake.State != task.WakeAcknowledged && strings.Contains(prompt, wake.Marker) {
			s.Wakes[i].State, found = task.WakeAcknowledged, true
		}
	}
	return found
}

// Offered notes that a prompt hook has given this text to its agent.
func (s *State) Offered(text string) {
	if s.Offer.Marker != "" && strings.Contains(text, s.Offer.Marker) {
		s.Offer.State = task.WakeAcknowledged
	}
}
