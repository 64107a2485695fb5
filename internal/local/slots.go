package local

import (
	"context"
	"sync"
	"time"

	"github.com/rouse/rouse/task"
)

// limitPoll is how soon a raised limit takes effect. A job's end does at once.
const limitPoll = time.Second

// slots is the state of the limit on parallel jobs.
type slots struct {
	mu sync.Mutex
	// asking has a channel for each task that waits, which is closed when it may start.
	asking map[task.ID]chan struct{}
	// granted holds the tasks that may start and are not yet recorded as running.
	granted map[task.ID]bool
	// next calls grant. A burst of changes resets it many times, and costs one call.
	next *time.Timer
}

func (s *slots) reconsider() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.asking)+len(s.granted) > 0 {
		s.next.Reset(0)
	}
}

// AwaitTurn implements parts.Scheduler. Queued jobs start oldest first, as Hooks.Parallel has room.
func (m *Machine) AwaitTurn(ctx context.Context, t task.Task) error {
	if !t.RunsHere() {
		return nil
	}
	s := &m.slots
	s.mu.Lock()
	if s.asking[t.ID] == nil {
		s.asking[t.ID] = make(chan struct{})
	}
	granted := s.asking[t.ID]
	s.next.Reset(0)
	s.mu.Unlock()
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// grant gives out the slots that are free.
func (m *Machine) grant() {
	s := &m.slots
	s.mu.Lock()
	defer s.mu.Unlock()
	var queued []task.ID
	granted, waiting, running := map[task.ID]bool{}, map[task.ID]bool{}, 0
	for _, t := range m.OpenTasks() {
		switch {
		case t.Outcome != nil || !t.RunsHere():
		case t.State != task.Queued || !t.Waits:
			running++
		case s.granted[t.ID]:
			granted[t.ID] = true
		// A task that comes after others asks only once they have succeeded.
		case len(t.After) == 0 || s.asking[t.ID] != nil:
			queued, waiting[t.ID] = append(queued, t.ID), true
		}
	}
	for _, id := range queued {
		if limit := m.Hooks.Parallel(id); limit > 0 && running+len(granted) >= limit {
			break
		}
		// The slot is this task's even if it has yet to ask, so a restart keeps the order.
		granted[id], waiting[id] = true, false
	}
	for id, asking := range s.asking {
		if !waiting[id] {
			close(asking)
			delete(s.asking, id)
		}
	}
	if s.granted = granted; len(s.asking) > 0 {
		s.next.Reset(limitPoll)
	}
}
