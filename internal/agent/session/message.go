package session

import (
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/task"
)

// messageMemory is how long a message is looked out for.
const messageMemory = 24 * time.Hour

// Message is a wake or an offer on its way to the session.
type Message struct {
	// Marker is random, and stands in the text.
	Marker string `json:"marker"`
	// Results has a key for each task whose result the message brings.
	Results map[task.ID]int `json:"rounds"`
	At      time.Time       `json:"at"`
	// State is pending until a hook sees the message, and sent while the model has
	// yet to answer it. Then it is acknowledged. A failed one lists what a turn that died has lost.
	State task.WakeState `json:"state"`
	// Failure is the agent's word for why the turn died.
	Failure string `json:"failure,omitempty"`
	// OnOpening is set for the message that a session gets when it is opened again.
	OnOpening bool `json:"on_opening,omitempty"`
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

// Expect has the hooks look out for a wake.
func (s *State) Expect(wake Message) {
	if !slices.ContainsFunc(s.Wakes, func(m Message) bool { return m.Marker == wake.Marker }) {
		s.Wakes = append(s.Wakes, wake)
	}
}

// Ended lists the messages that the agent has answered, and after each any loss of its results.
func (s State) Ended() []Message {
	return slices.DeleteFunc(append([]Message{s.Offer}, s.Wakes...), func(m Message) bool {
		return m.State != task.WakeAcknowledged && m.State != task.WakeFailed
	})
}

// Forget drops a message whose end the worker has stored.
func (s *State) Forget(ended Message) {
	s.Wakes = slices.DeleteFunc(s.Wakes, func(m Message) bool { return m.Marker == ended.Marker })
	if s.Offer.Marker == ended.Marker {
		s.Offer = Message{}
	}
}

// Saw notes that a text is in the conversation, and reports whether it holds the marker
// of a wake. A marker counts once, so a person who quotes it is still a person.
func (s *State) Saw(text string) bool {
	if s.Offer.Marker != "" && strings.Contains(text, s.Offer.Marker) {
		s.Offer.State = task.WakeAcknowledged
		s.giveAll(s.Offer)
	}
	reached := task.WakeAcknowledged
	if s.Agent.Agent.TellsOfFailedTurns() {
		reached = task.WakeSent
	}
	found := false
	for i, wake := range s.Wakes {
		if wake.State == task.WakePending && strings.Contains(text, wake.Marker) {
			s.Wakes[i].State, found = reached, true
			s.giveAll(wake)
		}
	}
	return found
}

// Acknowledge notes the agent's own word that it has the wake with this marker.
func (s *State) Acknowledge(marker string) {
	if i := slices.IndexFunc(s.Wakes, func(m Message) bool { return m.Marker == marker }); i >= 0 {
		s.Wakes[i].State = task.WakeAcknowledged
	}
}

// HasSentWake reports whether a wake is in the conversation that is not yet acknowledged.
func (s State) HasSentWake() bool {
	return slices.ContainsFunc(s.Wakes, func(m Message) bool { return m.State == task.WakeSent })
}

func (s *State) acknowledgeSent() {
	for i, wake := range s.Wakes {
		if wake.State == task.WakeSent {
			s.Wakes[i].State = task.WakeAcknowledged
		}
	}
}

// openingPatience is how long the message for a session that was just opened may take to show in it.
const openingPatience = 30 * time.Second

// IsHearingOf reports whether a message with a task's result is in the conversation, or is about to be.
func (s State) IsHearingOf(id task.ID) bool {
	return slices.ContainsFunc(s.Wakes, func(m Message) bool {
		_, brings := m.Results[id]
		return brings && (m.State == task.WakeSent || (m.OnOpening && m.State == task.WakePending && time.Since(m.At) < openingPatience))
	})
}
