package daemon

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/rouse/rouse/internal/ledger"
	"github.com/rouse/rouse/task"
)

// records is the plugin's Recorder and its client's Archive. It holds the open
// tasks in memory beside the ledger, and wakes whoever waits on one.
type records struct {
	ledger *ledger.Ledger
	// onOpen is told whenever the answer to "is any task open?" changes.
	onOpen func(bool)
	// onEnd is told of each record of a task whose job is over.
	onEnd func(task.ID)
	// finished gets a token when a task is done.
	finished chan struct{}

	// writing keeps the ledger and the memory in one order.
	writing sync.Mutex

	mu      sync.Mutex
	tasks   map[task.ID]task.Task
	changed map[task.ID]chan struct{}
}

func newRecords(l *ledger.Ledger, onOpen func(bool)) (*records, error) {
	open, err := l.List(task.Filter{Open: true})
	r := &records{ledger: l, onOpen: onOpen, finished: make(chan struct{}, 1), tasks: map[task.ID]task.Task{}, changed: map[task.ID]chan struct{}{}}
	for _, t := range open {
		r.tasks[t.ID] = t
	}
	onOpen(len(open) > 0)
	return r, err
}

// Record implements rouse.Recorder.
func (r *records) Record(_ context.Context, t task.Task) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	if stored, err := r.ledger.Record(t); !stored {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	wasOpen := len(r.tasks) > 0
	r.tasks[t.ID] = t
	if t.State == task.Done {
		delete(r.tasks, t.ID)
		select {
		case r.finished <- struct{}{}:
		default:
		}
	}
	if isOpen := len(r.tasks) > 0; isOpen != wasOpen {
		r.onOpen(isOpen)
	}
	if t.Outcome != nil {
		r.onEnd(t.ID)
	}
	if changed, ok := r.changed[t.ID]; ok {
		close(changed)
		delete(r.changed, t.ID)
	}
	return nil
}

// Get implements rouse.Archive.
func (r *records) Get(_ context.Context, id task.ID) (task.Task, error) {
	if t, ok := r.ifOpen(id); ok {
		return t, nil
	}
	return r.ledger.Get(id)
}

// Await implements rouse.Archive.
func (r *records) Await(ctx context.Context, id task.ID, done func(task.Task) bool) (task.Task, error) {
	if t, err := r.Get(ctx, id); err != nil || done(t) {
		return t, err
	}
	for {
		changed := r.watch(id)
		if t, err := r.Get(ctx, id); err != nil || done(t) {
			return t, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return task.Task{}, ctx.Err()
		}
	}
}

func (r *records) watch(id task.ID) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed[id] == nil {
		r.changed[id] = make(chan struct{})
	}
	return r.changed[id]
}

func (r *records) ifOpen(id task.ID) (task.Task, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t, ok := r.tasks[id]
	return t, ok
}

// open returns the tasks that are not done, oldest first.
func (r *records) open() []task.Task {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.tasks), func(a, b task.Task) int { return a.CreatedAt.Compare(b.CreatedAt) })
}
