package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// ErrNoStore is the answer of a method that needs the host to have a store.
var ErrNoStore = errors.New("this client has no store: give ClientOptions.Host one")

// noStore takes the place of a store for a host that has none, so that a step need not ask.
// It forgets what steps write, has no task, and refuses the calls that only a store can answer.
// The methods that it leaves out belong to claims, merged wakes and stored facets, which New does not give such a host.
type noStore struct{ store.Store }

func (noStore) Add(context.Context, task.Task) error                    { return nil }
func (noStore) Put(context.Context, task.Task, int) (bool, error)       { return true, nil }
func (noStore) AddReceipt(context.Context, store.Receipt) error         { return nil }
func (noStore) HasReceipt(context.Context, store.Receipt) (bool, error) { return false, nil }
func (noStore) MarkUnread(context.Context, task.ID) error               { return nil }
func (noStore) UnmarkSessionHas(context.Context, task.ID) error         { return nil }
func (noStore) Shrink(context.Context, time.Time) error                 { return nil }

func (noStore) Job(context.Context, task.Task) (store.Job, error)                  { return store.Job{}, nil }
func (noStore) PutJob(context.Context, task.Task, store.Job, []byte) (bool, error) { return true, nil }
func (noStore) AskForSlot(context.Context, task.Task) (bool, error)                { return true, nil }
func (noStore) WatchSlots() (<-chan struct{}, func())                              { return nil, func() {} }
func (noStore) WatchOwner(task.Owner) (<-chan struct{}, func())                    { return nil, func() {} }
func (noStore) GrantSlots(context.Context, int, int, time.Time) ([]task.ID, error) { return nil, nil }

func (noStore) Wake(context.Context, task.ID, string) (store.Wake, error)  { return store.Wake{}, nil }
func (noStore) Idle(context.Context, string, time.Time) ([]task.ID, error) { return nil, nil }
func (noStore) Expired(context.Context, time.Time, int) ([]task.ID, error) { return nil, nil }

func (noStore) List(context.Context, task.Filter) ([]task.Task, error) { return nil, ErrNoStore }
func (noStore) Count(context.Context, task.Filter) (int, error)        { return 0, ErrNoStore }
func (noStore) MarkRead(context.Context, task.Task) error              { return ErrNoStore }
func (noStore) MarkAllRead(context.Context, task.Owner) error          { return ErrNoStore }

func (noStore) ChangeSession(context.Context, task.SessionID, store.SessionChange) error {
	return ErrNoStore
}

func (noStore) PutValue(context.Context, task.Task, store.FacetState, string) error {
	return task.Refuse(fmt.Errorf("this worker has no store, so a call's input may have only %d bytes: pass a reference to it", task.MaxCarriedInputBytes))
}

func (noStore) Value(context.Context, task.Task, store.FacetState) (*string, error) { return nil, nil }

func (noStore) Get(context.Context, task.ID) (task.Task, error) {
	return task.Task{}, fmt.Errorf("%w: %w", task.ErrNotFound, ErrNoStore)
}

func (noStore) Result(context.Context, task.ID) ([]byte, error) {
	return nil, NoResult(fmt.Sprintf(
		"its exact result was not kept, as it holds a secret or is not text of up to %d KiB: give the plugin a store, or have the job return a reference", task.MaxResultBytes>>10))
}
