package daemon

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/task"
)

// openTasks is a copy in memory of the ledger's tasks that are not done.
type openTasks struct {
	// onChange is told whenever the answer to "is any task open?" changes.
	onChange func(anyOpen bool)

	mu    sync.Mutex
	tasks map[task.ID]task.Task
}

func (o *openTasks) put(t task.Task) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if known, ok := o.tasks[t.ID]; ok && known.Revision > t.Revision {
		return
	}
	wasAny := len(o.tasks) > 0
	if o.tasks[t.ID] = t; t.State == task.Done {
		delete(o.tasks, t.ID)
	}
	if isAny := len(o.tasks) > 0; isAny != wasAny {
		o.onChange(isAny)
	}
}

func (o *openTasks) get(id task.ID) (task.Task, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	t, ok := o.tasks[id]
	return t, ok
}

// all returns them oldest first.
func (o *openTasks) all() []task.Task {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.SortedFunc(maps.Values(o.tasks), func(a, b task.Task) int { return a.CreatedAt.Compare(b.CreatedAt) })
}

// Record implements rouse.Recorder.
func (d *Daemon) Record(ctx context.Context, t task.Task) error {
	d.open.put(t)
	if t.Outcome != nil {
		d.slots.poke()
		supervisor.Dismiss(d.Home.Task(t.ID))
	}
	if t.State == task.Done && !t.AwaitsDecision() {
		d.retireSoon(t.ID)
	}
	if t.State == task.Done && isMinor(t) {
		return d.tasks.MarkRead(ctx, t)
	}
	return nil
}
