// Package wake brings results to the sessions that asked: one message at a
// time for each, merged while the session is busy, and within a budget.
package wake

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/session"
	"github.com/rouse/rouse/task"
)

// Tasks is what the courier needs to know of tasks.
type Tasks interface {
	// SessionHas reports whether the session that asked has the result.
	SessionHas(task.ID) bool
	// BeingRead reports whether that session is waiting on the task right now.
	BeingRead(task.ID) bool
	// Acknowledge notes that the session has the result.
	Acknowledge(task.ID)
	// Stopped reports whether the task was cancelled or terminated.
	Stopped(task.ID) bool
	// Due lists a session's tasks whose wakes are next to be sent.
	Due(task.SessionID) []task.ID
	// Route says how the task's session is reached now.
	Route(task.Task) Route
}

// Courier is a rouse.Waker.
type Courier struct {
	sessions session.Store
	tasks    Tasks

	mu     sync.Mutex
	lines  map[task.SessionID]*line
	relays map[task.SessionID]chan string
}

// line is the queue of one session. It exists while it has work, or a failure to remember.
type line struct {
	session task.SessionID
	waiting []*parcel
	poked   chan struct{}
}

// parcel is one task's wake.
type parcel struct {
	ctx   context.Context
	task  task.Task
	gate  rouse.Gate
	since time.Time
	done  chan result
}

// end gives the parcel its result, unless it has one.
func (p *parcel) end(r result) {
	select {
	case p.done <- r:
	default:
	}
}

type result struct {
	wake task.Wake
	err  error
}

func skipped(why string) result {
	return result{wake: task.Wake{State: task.WakeSkipped, Detail: why}}
}

// New returns a courier.
func New(sessions session.Store, tasks Tasks) *Courier {
	return &Courier{sessions: sessions, tasks: tasks, lines: map[task.SessionID]*line{}, relays: map[task.SessionID]chan string{}}
}

// Wake implements rouse.Waker.
func (c *Courier) Wake(ctx context.Context, t task.Task, gate rouse.Gate) (task.Wake, error) {
	p := &parcel{ctx: ctx, task: t, gate: gate, since: time.Now(), done: make(chan result, 1)}
	c.mu.Lock()
	l, running := c.lines[t.Session]
	if !running {
		l = &line{session: t.Session, poked: make(chan struct{}, 1)}
		c.lines[t.Session] = l
		go c.serve(l)
	}
	// An attempt that Temporal gave up on may not have heard so yet.
	l.waiting = append(slices.DeleteFunc(l.waiting, func(earlier *parcel) bool {
		if earlier.task.ID == t.ID {
			earlier.end(result{err: errors.New("a later attempt took over")})
		}
		return earlier.task.ID == t.ID
	}), p)
	c.mu.Unlock()
	c.Poke(t.Session)
	select {
	case r := <-p.done:
		return r.wake, r.err
	case <-ctx.Done():
		return task.Wake{}, ctx.Err()
	}
}

// Poke has a session's queue look again, since the session has moved.
func (c *Courier) Poke(id task.SessionID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l, ok := c.lines[id]; ok {
		select {
		case l.poked <- struct{}{}:
		default:
		}
	}
}
