package web

import (
	"crypto/rand"
	"sync"
	"time"
)

// ticketLife leaves time for a browser's first start.
const ticketLife = 2 * time.Minute

// tickets stand in for tokens in a browser's arguments, which every user can read. Each works once.
type tickets struct{ tokens sync.Map }

func (t *tickets) issue(token string) string {
	ticket := rand.Text()
	t.tokens.Store(ticket, token)
	time.AfterFunc(ticketLife, func() { t.tokens.Delete(ticket) })
	return ticket
}

// redeem returns the token that a ticket stands for. Anything else comes back as it is.
func (t *tickets) redeem(given string) string {
	if token, found := t.tokens.LoadAndDelete(given); found {
		return token.(string)
	}
	return given
}
