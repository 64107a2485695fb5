package store

import (
	"context"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// Wakes holds the messages that were sent to sessions, so that the tasks of one
// session can share a message and a budget.
type Wakes interface {
	// PutWakes stores wakes, each in place of any earlier one for the same task and notice.
	PutWakes(ctx context.Context, wakes ...Wake) error
	// Wake returns the wake for one notice, which is zero if none was tried.
	Wake(ctx context.Context, id task.ID, notice string) (Wake, error)
	// Budget says what a session has spent since a time.
	Budget(ctx context.Context, session task.SessionID, since time.Time) (Budget, error)
}

// Wake is one task's part in one message to its session.
type Wake struct {
	Session task.SessionID `json:"session"`
	Task    task.ID        `json:"task"`
	// Notice is the ID of the notice whose news the wake brings.
	Notice string `json:"notice"`
	// Message is the message's ID, and Marker the random word that stands in its text.
	Message string    `json:"message,omitempty"`
	Marker  string    `json:"marker,omitempty"`
	At      time.Time `json:"at"`
	// Wake is pending from just before the send until it is known how that went.
	task.Wake
	// Verdict is the one that the message carried.
	Verdict *envelope.Verdict `json:"verdict,omitempty"`
	// RetryAt is set for a failure that may pass. No message is tried for the task before then.
	RetryAt time.Time `json:"retry_at,omitzero"`
	// OverBudget is set for the wake whose failure told the person that the budget is spent.
	OverBudget bool `json:"over_budget,omitempty"`
}

// Budget is what a session has spent.
type Budget struct {
	// Messages counts those that were sent, or are being sent.
	Messages int
	// Told is set if a wake has failed for the budget since the last of them.
	Told bool
}
