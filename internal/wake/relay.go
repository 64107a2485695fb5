package wake

import (
	"context"
	"time"

	"github.com/rouse/rouse/task"
)

// Relay waits, for a session's own hook, for a text that only that hook can
// deliver. It returns "" when ctx ends or a newer hook takes its place.
func (c *Courier) Relay(ctx context.Context, id task.SessionID) string {
	texts := make(chan string, 1)
	c.mu.Lock()
	if older, ok := c.relays[id]; ok {
		close(older)
	}
	c.relays[id] = texts
	c.mu.Unlock()
	select {
	case text := <-texts:
		return text
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.relays[id] == texts {
		delete(c.relays, id)
		return ""
	}
	return <-texts
}

// relayWait is how long a send waits for the hook, which starts as the turn ends.
const relayWait = 3 * time.Second

func (c *Courier) handToRelay(id task.SessionID, text string) bool {
	for deadline := time.Now().Add(relayWait); time.Now().Before(deadline); time.Sleep(retrySoon) {
		c.mu.Lock()
		texts, ok := c.relays[id]
		delete(c.relays, id)
		c.mu.Unlock()
		if ok {
			texts <- text
			return true
		}
	}
	return false
}
