package task

import (
	"errors"
	"time"
)

// ErrNotFound says that no task has the ID asked for.
var ErrNotFound = errors.New("no such task")

// ErrAbsent is a source's answer for a facet that does not exist here, such as
// the workspace outside a repository. Dispatch leaves the facet out.
var ErrAbsent = errors.New("nothing to watch here")

// ErrTooMany is in the refusal of a task whose owner has too many open. The same request may succeed later.
var ErrTooMany = errors.New("too many open tasks")

// RefusedError is a request that cannot be carried out as it stands. Its text
// names the cause and the next step.
type RefusedError struct{ Err error }

func (e *RefusedError) Error() string { return e.Err.Error() }
func (e *RefusedError) Unwrap() error { return e.Err }

// Refuse marks err as the caller's to fix.
func Refuse(err error) error { return &RefusedError{Err: err} }

// IsRefused reports whether err was marked with Refuse.
func IsRefused(err error) bool {
	_, marked := errors.AsType[*RefusedError](err)
	return marked
}

// PermanentError is a failure that trying again cannot mend.
type PermanentError struct{ Err error }

func (e *PermanentError) Error() string { return e.Err.Error() }
func (e *PermanentError) Unwrap() error { return e.Err }

// Permanent marks the failure of a notifier, waker or reporter as final.
func Permanent(err error) error { return &PermanentError{Err: err} }

// IsPermanent reports whether err was marked with Permanent.
func IsPermanent(err error) bool {
	_, marked := errors.AsType[*PermanentError](err)
	return marked
}

// RetryError is a temporary failure that comes with the time to try again.
type RetryError struct {
	Err   error
	After time.Duration
}

func (e *RetryError) Error() string { return e.Err.Error() }
func (e *RetryError) Unwrap() error { return e.Err }

// RetryAfter asks for the next attempt after this delay, in place of the usual backoff.
func RetryAfter(err error, delay time.Duration) error { return &RetryError{Err: err, After: delay} }
