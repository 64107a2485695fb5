package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rouse/rouse/task"
)

// turnPoll is how soon a raised limit takes effect. A job's end does at once.
const turnPoll = time.Second

// turns is a rouse.Scheduler. It starts queued jobs oldest first, once the tasks
// that they come after have succeeded and the limit on parallel jobs has room.
type turns struct {
	records *records
	limit   func(task.ID) int

	mu      sync.Mutex
	waiting map[task.ID]chan error
	// granted holds the tasks that have had their turn and are not yet recorded as running.
	granted map[task.ID]bool
	poked   chan struct{}
}

func newTurns(records *records, limit func(task.ID) int) *turns {
	return &turns{records: records, limit: limit, waiting: map[task.ID]chan error{}, granted: map[task.ID]bool{}, poked: make(chan struct{}, 1)}
}

// AwaitTurn implements rouse.Scheduler.
func (q *turns) AwaitTurn(ctx context.Context, t task.Task) error {
	if _, known := q.records.ifOpen(t.ID); !known {
		if err := q.records.Record(ctx, t); err != nil {
			return err
		}
	}
	turn := make(chan error, 1)
	q.mu.Lock()
	q.waiting[t.ID] = turn
	q.mu.Unlock()
	q.poke()
	select {
	case err := <-turn:
		return err
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting[t.ID] == turn {
		delete(q.waiting, t.ID)
	}
	return ctx.Err()
}

func (q *turns) poke() {
	select {
	case q.poked <- struct{}{}:
	default:
	}
}

// attends reports whether this process is the one that a queued task waits on.
func (q *turns) attends(id task.ID) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.waiting[id] != nil || q.granted[id]
}

func (q *turns) run(ctx context.Context) {
	for {
		var poll <-chan time.Time
		if q.grant(ctx) {
			poll = time.After(turnPoll)
		}
		select {
		case <-ctx.Done():
			return
		case <-q.poked:
		case <-poll:
		}
	}
}

// grant gives out the turns that are due, and reports whether any task still waits.
func (q *turns) grant(ctx context.Context) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting)+len(q.granted) == 0 {
		return false
	}
	var queued []task.Task
	granted, busy := map[task.ID]bool{}, 0
	for _, t := range q.records.open() {
		switch {
		case t.Outcome != nil:
		case t.State == task.Queued && t.Waits && !q.granted[t.ID]:
			queued = append(queued, t)
		default:
			if busy += slots(t); t.State == task.Queued && t.Waits {
				granted[t.ID] = true
				q.answer(t.ID, nil)
			}
		}
	}
	q.granted = granted
	for full := false; len(queued) > 0; queued = queued[1:] {
		t := queued[0]
		ready, err := q.predecessorsDone(ctx, t)
		if err != nil {
			q.answer(t.ID, err)
		}
		if !ready || (full && slots(t) > 0) {
			continue
		}
		if limit := q.limit(t.ID); limit > 0 && busy+slots(t) > limit && slots(t) > 0 {
			full = true
			continue
		}
		// The slot is this task's even if it has yet to ask, so a restart keeps the order.
		if busy += slots(t); q.waiting[t.ID] != nil {
			q.granted[t.ID] = true
			q.answer(t.ID, nil)
		}
	}
	return len(q.waiting) > 0
}

// slots is 1 for a job that this machine runs.
func slots(t task.Task) int {
	if t.On != "" || t.Call != nil {
		return 0
	}
	return 1
}

func (q *turns) answer(id task.ID, err error) {
	if turn, ok := q.waiting[id]; ok {
		turn <- err
		delete(q.waiting, id)
	}
}

func (q *turns) predecessorsDone(ctx context.Context, t task.Task) (bool, error) {
	ready := true
	for _, id := range t.After {
		before, err := q.records.Get(ctx, id)
		switch {
		case errors.Is(err, task.ErrNotFound):
			return false, task.Permanent(fmt.Errorf("it was to run after task %s, which is not known", id))
		case err != nil || !before.Settled():
			ready = false
		case before.Outcome.Kind != task.Succeeded:
			return false, task.Permanent(fmt.Errorf("it was to run after task %s, which did not succeed: %s", id, before.Outcome))
		}
	}
	return ready, nil
}
