package store

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/rouse/rouse/task"
)

// MaxSessionKeys is the limit on keys in one session.
const MaxSessionKeys = 1000

// Sessions holds the state of the conversations, windows or documents that ask for tasks.
type Sessions interface {
	// Session returns a session's times. Those of an unknown session are zero.
	Session(ctx context.Context, id task.SessionID) (Session, error)
	// Keys returns the named keys that are set, or all for no names.
	Keys(ctx context.Context, id task.SessionID, names ...string) (map[string]string, error)
	// ChangeSession refuses a change that would leave over MaxSessionKeys keys.
	ChangeSession(ctx context.Context, id task.SessionID, change SessionChange) error
}

// Session is when things last happened in a session. The times are only
// compared with their own earlier values, so a clock that jumps misleads nobody.
type Session struct {
	// Cleared is when the conversation was last cleared or replaced.
	Cleared time.Time
	// Prompted is when the person last prompted.
	Prompted time.Time
}

// SessionChange is one change to a session. A zero time leaves the stored one.
type SessionChange struct {
	Session
	Set   map[string]string
	Unset []string
}

// Validate refuses a key or a value that is over a limit.
func (c SessionChange) Validate() error {
	var all []error
	for key, value := range c.Set {
		all = append(all, task.ValidateName("key", key))
		if len(value) > task.MaxValueBytes || !utf8.ValidString(value) {
			all = append(all, fmt.Errorf("the value of %s is not text of up to %d bytes: store a version or a hash", key, task.MaxValueBytes))
		}
	}
	return errors.Join(all...)
}
