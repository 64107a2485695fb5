// Package session is the file through which a session's hooks and the worker
// talk. A hook must be able to note a prompt or a /clear while the worker is down,
// so it writes here, and the worker moves those facts to its store. Only how the
// agent is reached, which is this machine's business, stays in the file.
package session

import (
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/task"
)

// Format is the version of a session's file.
const Format = 1

// messageMemory is how long a message is looked out for.
const messageMemory = 24 * time.Hour

// State is the content of one session's file.
type State struct {
	Format int `json:"format"`
	// Cleared and Prompted are when the conversation was cleared or replaced, and
	// when the human prompted. The worker takes them out.
	Cleared  time.Time `json:"cleared,omitzero"`
	Prompted time.Time `json:"prompted,omitzero"`
	// Hooked is set once a hook has told of a prompt, so that Busy can be believed.
	Hooked bool `json:"hooked,omitempty"`
	// Busy is set from a prompt to the end of its turn.
	Busy bool `json:"busy,omitempty"`
	// Closed is set from the session's end until it starts again.
	Closed bool `json:"closed,omitempty"`
	// Dispatched is set once the session has started a task.
	Dispatched bool          `json:"dispatched,omitempty"`
	Agent      agents.Caller `json:"agent,omitzero"`
	// Dir is where the agent works, which need not be where its jobs run.
	Dir string `json:"dir,omitempty"`
	// Wakes are the messages whose markers a prompt hook looks out for.
	Wakes []Message `json:"wakes,omitempty"`
	// Offer is the last list of results given to a prompt hook. It has arrived once the hook has passed it on.
	Offer Message `json:"offer,omitzero"`
}

// Message is a wake or an offer on its way to the session.
type Message struct {
	// Marker is random, and stands in the text.
	Marker string `json:"marker"`
	// Results has a key for each task whose result the message brings.
	Results map[task.ID]int `json:"rounds"`
	At      time.Time       `json:"at"`
	// State is acknowledged once the message has arrived.
	State task.WakeState `json:"state"`
}

// Expect returns the message with this marker, about these tasks.
func Expect(marker string, tasks []task.Task) Message {
	m := Message{Marker: marker, Results: map[task.ID]int{}, At: time.Now(), State: task.WakePending}
	for _, t := range tasks {
		if t.Outcome != nil {
			m.Results[t.ID] = 1
		}
	}
	return m
}

// Mark adds the marker to the message's text.
func (m Message) Mark(text string) string { return text + " [" + m.Marker + "]" }

// Expect has the prompt hook look out for a wake.
func (s *State) Expect(wake Message) {
	if !slices.ContainsFunc(s.Wakes, func(m Message) bool { return m.Marker == wake.Marker }) {
		s.Wakes = append(s.Wakes, wake)
	}
}

// Arrived lists the messages that have reached the agent.
func (s State) Arrived() []Message {
	return slices.DeleteFunc(append(slices.Clone(s.Wakes), s.Offer), func(m Message) bool { return m.State != task.WakeAcknowledged })
}

// Forget drops a message whose arrival the worker has stored.
func (s *State) Forget(arrived Message) {
	s.Wakes = slices.DeleteFunc(s.Wakes, func(m Message) bool { return m.Marker == arrived.Marker })
	if s.Offer.Marker == arrived.Marker {
		s.Offer = Message{}
	}
}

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
		if byHuman = !s.Saw(event.Prompt) && !event.Automatic; byHuman {
			s.Prompted, s.Hooked = now, true
		}
	case event.Replaced() || (event.Kind == agents.Start && event.Source == "clear"):
		s.Cleared, s.Busy = now, false
	// A conversation is compacted in the middle of a turn.
	case event.Source != "compact":
		s.Busy = false
	}
	return byHuman
}

// Saw marks the wakes whose markers a prompt holds, and reports whether
// there were any. A marker counts once, so a person who quotes it is still a person.
func (s *State) Saw(prompt string) bool {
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
