// Package store is the contract between Rouse and its database. A store holds
// what must outlive a workflow or be shared between tasks. It never schedules
// or retries anything.
//
// Package sqlite has a store in one file. Package storetest checks another one
// against this contract.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse/task"
)

// Store is safe for use by several goroutines and several processes at once.
// Each method is one transaction.
type Store interface {
	Records
	Marks
	Sessions
	Claims
	Wakes
	Jobs
	Results
	Values
	Retention
}

// ErrExists is Add's answer for an ID that a task already has.
var ErrExists = errors.New("another task has this ID")

// Records holds the latest record of each task. A task that is returned carries its read marks.
type Records interface {
	// Add stores a new task, so that it survives a power cut.
	Add(ctx context.Context, t task.Task) error
	// Put stores the next record of a task, made from the one with revision base.
	// It stores nothing, and reports false, if the store has a later revision or
	// another task with that ID. This is what keeps a workflow that was reset, or
	// started from an old record, from undoing what people have been told.
	//
	// Each notice that the record lists is in the inbox from then on.
	Put(ctx context.Context, t task.Task, base int) (stored bool, err error)
	// Get returns a task, or task.ErrNotFound.
	Get(ctx context.Context, id task.ID) (task.Task, error)
	// IDs returns, in order, the first few IDs that start with prefix.
	IDs(ctx context.Context, prefix string, limit int) ([]task.ID, error)
	// List returns the tasks that pass a filter, newest first.
	List(ctx context.Context, filter task.Filter) ([]task.Task, error)
	// Count returns how many tasks pass a filter, whatever its limit.
	Count(ctx context.Context, filter task.Filter) (int, error)
	// Stats counts the first verdicts and the decisions of the tasks created since a time, or of all for the zero time.
	Stats(ctx context.Context, since time.Time) (task.Stats, error)
	// Idle lists, oldest first, the open tasks of a queue that have had no record since a time.
	// Tasks that name no queue are among them.
	Idle(ctx context.Context, queue string, since time.Time) ([]task.ID, error)
	// Successor returns the first task after t with the same key in the same scope, or "".
	Successor(ctx context.Context, t task.Task) (task.ID, error)
	// Predecessors lists the tasks before t with the same key in the same scope
	// that are open or wait for a decision.
	Predecessors(ctx context.Context, t task.Task) ([]task.ID, error)
	// Watch returns a channel that gets a value after each change to a task's
	// record, marks, job or wakes. A change by another process may take a second to show.
	Watch(id task.ID) (changed <-chan struct{}, stop func())
	// WatchOwner returns a channel that gets a value after each change to the record, the read marks
	// or the job of any of an owner's tasks. A store in a file tells only of its own process's changes.
	WatchOwner(owner task.Owner) (changed <-chan struct{}, stop func())
}

// Receipt names one notice on one channel.
type Receipt struct {
	Task            task.ID
	Notice, Channel string
}

// Marks holds who has seen what. A mark for a task that is not there is dropped.
type Marks interface {
	// MarkRead notes that a person has seen the notices that t lists. A later one makes the task unread again.
	MarkRead(ctx context.Context, t task.Task) error
	MarkUnread(ctx context.Context, id task.ID) error
	// MarkAllRead marks one owner's tasks as read, or everybody's for "".
	MarkAllRead(ctx context.Context, owner task.Owner) error
	// MarkSessionHas notes that the session that asked has the result. A wake
	// that was sent, or that failed, reads as acknowledged from then on.
	MarkSessionHas(ctx context.Context, id task.ID) error
	// UnmarkSessionHas takes that mark back, for a result whose turn has died.
	UnmarkSessionHas(ctx context.Context, id task.ID) error
	// AddReceipt notes a delivery, so that a repeated step does not repeat the notice.
	AddReceipt(ctx context.Context, r Receipt) error
	HasReceipt(ctx context.Context, r Receipt) (bool, error)
}

// Results holds the exact results that are too large for a task, or hold a secret.
type Results interface {
	// PutResult does nothing if the store does not have this very task.
	PutResult(ctx context.Context, t task.Task, result []byte) error
	// Result returns task.ErrNotFound if none is kept.
	Result(ctx context.Context, id task.ID) ([]byte, error)
}

// Retention lets a store forget.
type Retention interface {
	// Expired lists up to limit tasks that nobody needs and that last changed
	// before cutoff. An unread result, a waiting one, and a task whose key still
	// overtakes an open or waiting one, are never among them.
	Expired(ctx context.Context, cutoff time.Time, limit int) ([]task.ID, error)
	// Overdue lists up to limit tasks of owners that are unread or waiting, and last changed before cutoff.
	Overdue(ctx context.Context, cutoff time.Time, limit int) ([]task.ID, error)
	// Delete removes a task that is done, with all that is kept of it.
	Delete(ctx context.Context, id task.ID) error
	// DeleteOwned removes an owner's targets, and these sessions with their keys and wakes.
	// A session stays if a task of anyone else has it.
	DeleteOwned(ctx context.Context, owner task.Owner, sessions []task.SessionID) error
	// Shrink drops the sessions, targets, values and wakes that no task needs and that
	// last changed before cutoff, and gives free space back.
	Shrink(ctx context.Context, cutoff time.Time) error
}
