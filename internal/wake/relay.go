package wake

import (
	"context"
	"time"

	"github.com/rouse/rouse/task"
)

// Relay waits, for a session's own hook, for a text that only that hook can
// deliver. It returns "" when ctx ends or a newer hook takes its place.
func (s *Sender) Relay(ctx context.Context, id task.SessionID) string {
	texts := make(chan string, 1)
	s.mu.Lock()
	if older, ok := s.relays[id]; ok {
		close(older)
	}
	if s.relays == nil {
		s.relays = map[task.SessionID]chan string{}
	}
	s.relays[id] = texts
	s.mu.Unlock()
	select {
	case text := <-texts:
		return text
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.relays[id] == texts {
		delete(s.relays, id)
		return ""
	}
	return <-texts
}

// A send waits this long for the hook, which starts as the turn ends, and looks this often.
const (
	relayWait = 3 * time.Second
	relayPoll = 50 * time.Millisecond
)

func (s *Sender) handToRelay(id task.SessionID, text string) bool {
	for deadline := time.Now().Add(relayWait); time.Now().Before(deadline); time.Sleep(relayPoll) {
		s.mu.Lock()
		texts, ok := s.relays[id]
		delete(s.relays, id)
		s.mu.Unlock()
		if ok {
			texts <- text
			return true
		}
	}
	return false
}
