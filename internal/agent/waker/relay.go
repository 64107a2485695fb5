package waker

import (
	"context"
	"sync"
	"time"

	"github.com/rouse/rouse/task"
)

// waitingHooks holds, for each session, the one hook that is waiting for a text.
type waitingHooks struct {
	mu    sync.Mutex
	texts map[task.SessionID]chan string
}

// wait returns "" when ctx ends or a newer hook takes this one's place.
func (w *waitingHooks) wait(ctx context.Context, id task.SessionID) string {
	texts := make(chan string, 1)
	w.mu.Lock()
	if older, ok := w.texts[id]; ok {
		close(older)
	}
	if w.texts == nil {
		w.texts = map[task.SessionID]chan string{}
	}
	w.texts[id] = texts
	w.mu.Unlock()
	select {
	case text := <-texts:
		return text
	case <-ctx.Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.texts[id] == texts {
		delete(w.texts, id)
		return ""
	}
	return <-texts
}

func (w *waitingHooks) has(id task.SessionID) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.texts[id] != nil
}

// hand gives a text to the session's hook. It looks for one for as long as keepLooking holds.
func (w *waitingHooks) hand(id task.SessionID, text string, keepLooking func() bool) bool {
	const pause = 50 * time.Millisecond
	for ; ; time.Sleep(pause) {
		w.mu.Lock()
		texts, ok := w.texts[id]
		delete(w.texts, id)
		w.mu.Unlock()
		if ok {
			texts <- text
		}
		if ok || !keepLooking() {
			return ok
		}
	}
}

// Relay waits, for a session's background hook, for a text that only that hook can deliver.
func (s *Sender) Relay(ctx context.Context, id task.SessionID) string { return s.relays.wait(ctx, id) }

// MidTurn waits, for the hook that follows a tool call, for the wakes that the turn has held back.
func (s *Sender) MidTurn(ctx context.Context, id task.SessionID) string {
	return s.toolHooks.wait(ctx, id)
}

// relayWait is how long a send waits for the background hook, which starts as the turn ends.
const relayWait = 3 * time.Second

func (s *Sender) handToRelay(id task.SessionID, text string) bool {
	began := time.Now()
	return s.relays.hand(id, text, func() bool { return time.Since(began) < relayWait })
}

// handToToolHook delivers a message that was released for a hook in the middle of a turn. If the
// gate took so long that the hook has left, the message waits for the next one or for the turn's end.
func (s *Sender) handToToolHook(ctx context.Context, t task.Task, id task.SessionID, text string) bool {
	if _, released := s.releasedMidTurn.LoadAndDelete(t.Session); !released {
		return false
	}
	began, patience := time.Now(), s.Route(t).Config.Timeout.Std()
	return s.toolHooks.hand(id, text, func() bool { return time.Since(began) < patience && s.inTurn(ctx, t, 0) })
}
