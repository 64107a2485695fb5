package daemon

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/rouse/rouse/task"
)

// limitPoll is how soon a raised limit takes effect. A job's end does at once.
const limitPoll = time.Second

// slots is a rouse.Scheduler. It starts queued jobs oldest first, as the limit on parallel jobs has room.
type slots struct {
	open  *openTasks
	limit func(task.ID) int
	poked chan struct{}

	mu sync.Mutex
	// asking has a channel for each task that waits, which is closed when it may start.
	asking map[task.ID]chan struct{}
	// granted holds the tasks that may start and are not yet recorded as running.
	granted map[task.ID]bool
}

func newSlots(open *openTasks, limit func(task.ID) int) *slots {
	return &slots{open: open, limit: limit, asking: map[task.ID]chan struct{}{}, poked: make(chan struct{}, 1)}
}

// AwaitTurn implements rouse.Scheduler.
func (s *slots) AwaitTurn(ctx context.Context, t task.Task) error {
	if !t.RunsHere() {
		return nil
	}
	s.mu.Lock()
	if s.asking[t.ID] == nil {
		s.asking[t.ID] = make(chan struct{})
	}
	granted := s.asking[t.ID]
	s.mu.Unlock()
	s.poke()
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *slots) poke() {
	select {
	case s.poked <- struct{}{}:
	default:
	}
}

func (s *slots) run(ctx context.Context) {
	for {
		var poll <-chan time.Time
		if s.grant() {
			poll = time.After(limitPoll)
		}
		select {
		case <-ctx.Done():
			return
		case <-s.poked:
		case <-poll:
		}
	}
}

// grant gives out the slots that are free, and reports whether any task still waits.
func (s *slots) grant() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.asking)+len(s.granted) == 0 {
		return false
	}
	var queued []task.Task
	granted, stillAsking, busy := map[task.ID]bool{}, map[task.ID]chan struct{}{}, 0
	for _, t := range s.open.all() {
		switch waits := t.State == task.Queued && t.Waits; {
		case t.Outcome != nil || !t.RunsHere():
		case !waits || s.granted[t.ID]:
			busy, granted[t.ID] = busy+1, waits
		// A task that comes after others asks only once they have succeeded.
		case len(t.After) == 0 || s.asking[t.ID] != nil:
			queued = append(queued, t)
		}
	}
	for i, t := range queued {
		if limit := s.limit(t.ID); limit > 0 && busy >= limit {
			for _, later := range queued[i:] {
				if asking := s.asking[later.ID]; asking != nil {
					stillAsking[later.ID] = asking
					delete(s.asking, later.ID)
				}
			}
			break
		}
		// The slot is this task's even if it has yet to ask, so a restart keeps the order.
		busy, granted[t.ID] = busy+1, true
	}
	for _, asking := range s.asking {
		close(asking)
	}
	maps.DeleteFunc(granted, func(_ task.ID, waits bool) bool { return !waits })
	s.granted, s.asking = granted, stillAsking
	return len(s.asking) > 0
}
