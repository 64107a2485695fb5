package session

import (
	"crypto/rand"
	"slices"
	"time"

	"github.com/rouse/rouse/task"
)

// Unanswered is a result that the session was given, by whatever route, and that
// its model is not known to have answered. If the turn dies, the result is taken back.
type Unanswered struct {
	Task  task.ID   `json:"task"`
	At    time.Time `json:"at"`
	Stage stage     `json:"stage"`
}

// stage is how far a result has got on its way to the model.
type stage int

const (
	// queued is a result that the agent holds for a later prompt, so this turn's end says nothing of it.
	queued stage = iota
	// inConversation is one that goes to the model once the tool calls under way have ended.
	inConversation
	// requested is one that has gone to the model. The next batch of tool calls is the model's answer.
	requested
	answered
)

// maxUnanswered is as many as one wake holds. It bounds the list of a session that tells of no turn's end.
const maxUnanswered = 100

// Give notes that a result has been put in the conversation, or in the output of a tool call.
func (s *State) Give(id task.ID) {
	if s.Busy {
		s.await(id, inConversation)
	} else {
		s.Queue(id)
	}
}

// Queue notes that the agent has a result, and will put it in the conversation when it sees fit.
func (s *State) Queue(id task.ID) {
	if s.Hooked {
		s.await(id, queued)
	} else {
		// No hook will tell of that prompt.
		s.await(id, inConversation)
	}
}

// StartTurn notes the results of a wake that starts a turn of which no hook may tell, other than by its death.
func (s *State) StartTurn(wake Message) {
	if !s.Busy {
		s.Unanswered = slices.DeleteFunc(s.Unanswered, func(u Unanswered) bool { return u.Stage != queued })
	}
	s.giveAll(wake)
}

func (s *State) giveAll(m Message) {
	for id := range m.Results {
		s.await(id, inConversation)
	}
}

func (s *State) await(id task.ID, reached stage) {
	others := slices.DeleteFunc(s.Unanswered, func(u Unanswered) bool { return u.Task == id })
	s.Unanswered = others[max(0, len(others)+1-maxUnanswered):]
	s.Unanswered = append(s.Unanswered, Unanswered{Task: id, At: time.Now(), Stage: reached})
}

// advance moves each result to its next stage, and drops those that have been answered.
func (s *State) advance(next func(stage) stage) {
	for i, u := range s.Unanswered {
		s.Unanswered[i].Stage = next(u.Stage)
	}
	s.Unanswered = slices.DeleteFunc(s.Unanswered, func(u Unanswered) bool { return u.Stage >= answered })
}

func atPrompt(reached stage) stage { return max(reached, inConversation) }

// afterBatch is the only evidence within a turn. One tool call is none, since the
// model may have asked for it in the same response as for the call that brought the result.
func afterBatch(reached stage) stage { return reached + 1 }

func atTurnEnd(reached stage) stage {
	if reached == queued {
		return queued
	}
	return answered
}

// loseTurn puts all that the turn left unanswered in one failed message, for the worker to collect.
func (s *State) loseTurn(failure string) {
	lost := Expect(rand.Text(), nil)
	lost.State, lost.Failure = task.WakeFailed, failure
	s.Wakes = slices.DeleteFunc(s.Wakes, func(m Message) bool {
		if m.State == task.WakeSent {
			s.giveAll(m)
		}
		return m.State == task.WakeSent
	})
	for _, u := range s.Unanswered {
		lost.Results[u.Task] = 1
	}
	if s.Unanswered = nil; len(lost.Results) > 0 {
		// A session whose only tasks are its agent's own jobs now has a wake to come.
		s.Wakes, s.Dispatched = append(s.Wakes, lost), true
	}
}

// HasLostResults reports whether a turn has died with results that the worker has yet to take back.
func (s State) HasLostResults() bool {
	return slices.ContainsFunc(s.Wakes, func(m Message) bool { return m.State == task.WakeFailed })
}

// MayLoseResults reports whether a turn's death could still call for a wake, or already does.
func (s State) MayLoseResults() bool { return len(s.Unanswered) > 0 || s.HasLostResults() }

// IsAnswering reports whether the hooks tell of a turn, under way or about to begin, that got a result after a time.
func (s State) IsAnswering(id task.ID, after time.Time) bool {
	return s.HasLostResults() || !s.Closed && slices.ContainsFunc(s.Unanswered, func(u Unanswered) bool {
		return u.Task == id && u.At.After(after) && (s.Busy || u.Stage == queued)
	})
}
