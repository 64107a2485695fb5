// Package session is the file through which a session's hooks and the worker
// talk. A hook must be able to note a prompt or a /clear while the worker is down,
// so it writes here, and the worker moves those facts to its store. Only how the
// agent is reached, which is this machine's business, stays in the file.
package session

import (
	"cmp"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/task"
)

// Format is the version of a session's file.
const Format = 1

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
	// Transcript is the file in which the agent keeps the conversation.
	Transcript string `json:"transcript,omitempty"`
	// OpenedAt is when the session was last opened again.
	OpenedAt time.Time `json:"opened_at,omitzero"`
	// Continues is the session that this one was branched from, and ContinuedAs the branch that took this one's place.
	Continues   task.SessionID `json:"continues,omitempty"`
	ContinuedAs task.SessionID `json:"continued_as,omitempty"`
	// Wakes are the messages whose markers a prompt hook looks out for.
	Wakes []Message `json:"wakes,omitempty"`
	// Offer is the last list of results given to a prompt hook. It has arrived once the hook has passed it on.
	Offer Message `json:"offer,omitzero"`
	// Unanswered lists the results that would be lost if the turn died now.
	Unanswered []Unanswered `json:"unanswered,omitempty"`
	// Checks lists the latest task of each check that the session has run, oldest first.
	Checks []Check `json:"checks,omitempty"`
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
	s.Transcript = cmp.Or(event.Transcript, s.Transcript)
	if event.Reopened() {
		s.OpenedAt, s.ContinuedAs = now, ""
	}
	switch {
	case event.Kind == agents.Prompt:
		s.Busy = true
		s.advance(atPrompt)
		if byHuman = !s.Saw(event.Prompt) && !event.Automatic; byHuman {
			s.Prompted, s.Hooked = now, true
		}
	case event.Kind == agents.AfterTool:
		s.acknowledgeSent()
	case event.Kind == agents.AfterBatch:
		s.advance(afterBatch)
	case event.Kind == agents.TurnEnd:
		s.Busy = false
		s.acknowledgeSent()
		s.advance(atTurnEnd)
	case event.Kind == agents.TurnFailed:
		s.Busy = false
		s.loseTurn(event.Failure)
	case event.Clears():
		s.Cleared, s.Busy, s.Unanswered, s.Checks = now, false, nil, nil
	case event.Reopened():
		// A wake that was cut off by the session's end is sent again.
		s.Busy, s.Wakes = false, slices.DeleteFunc(s.Wakes, func(m Message) bool { return m.State == task.WakeSent })
	// A conversation is compacted in the middle of a turn.
	case event.Source != "compact":
		s.Busy = false
	}
	return byHuman
}
