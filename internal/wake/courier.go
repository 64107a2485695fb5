// Package wake brings results to the sessions that asked: one message at a
// time for each, merged while the session is busy, and within a budget.
package wake

import (
	"context"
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

type result struct {
	wake task.Wake
	err  error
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
	l.waiting = append(l.waiting, p)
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

const (
	// busyPoll is how often a busy session is asked after, where no hook tells.
	busyPoll = 250 * time.Millisecond
	// A failed send holds back the whole session, so that the retries of its tasks merge.
	firstBackoff = time.Second
	maxBackoff   = 30 * time.Second
)

func (c *Courier) serve(l *line) {
	var backoff time.Duration
	var notBefore time.Time
	for {
		ready, more := c.collect(l, time.Now().After(notBefore))
		if !more {
			return
		}
		if len(ready) > 0 && time.Now().After(notBefore) && c.sessionIsFree(ready) {
			if c.deliver(l, ready) {
				backoff = 0
			} else {
				backoff = min(max(firstBackoff, 2*backoff), maxBackoff)
				notBefore = time.Now().Add(backoff)
			}
			continue
		}
		select {
		case <-l.poked:
		case <-time.After(busyPoll):
		}
	}
}

// collect ends the wakes that need no message, and returns those that could go
// now. It closes an empty line if it may.
func (c *Courier) collect(l *line, mayClose bool) (ready []*parcel, more bool) {
	c.mu.Lock()
	waiting := slices.Clone(l.waiting)
	if len(waiting) == 0 && mayClose {
		delete(c.lines, l.session)
		c.mu.Unlock()
		return nil, false
	}
	c.mu.Unlock()
	state, _ := c.sessions.Get(l.session)
	for _, p := range waiting {
		// The order matters: a reader marks the result as had before it stops reading.
		beingRead := c.tasks.BeingRead(p.task.ID)
		switch earlier := earlierWake(state, p.task); {
		case p.ctx.Err() != nil:
			c.finish(l, result{err: p.ctx.Err()}, p)
		case earlier == task.WakeAcknowledged || earlier == task.WakeSent || (earlier == task.WakePending && c.agentIsRunning(l.session)):
			c.finish(l, c.sent(p, earlier), p)
		case c.tasks.SessionHas(p.task.ID):
			c.finish(l, result{wake: task.Wake{State: task.WakeSkipped, Detail: "the session already has the result"}}, p)
		case !beingRead:
			ready = append(ready, p)
		}
	}
	return ready, true
}

func (c *Courier) finish(l *line, r result, parcels ...*parcel) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l.waiting = slices.DeleteFunc(l.waiting, func(p *parcel) bool { return slices.Contains(parcels, p) })
	for _, p := range parcels {
		p.done <- r
	}
}

func (c *Courier) sent(p *parcel, state task.WakeState) result {
	if state == task.WakeAcknowledged {
		return result{wake: task.Wake{State: state}}
	}
	return result{wake: task.Wake{State: task.WakeSent, Deadline: time.Now().UTC().Add(c.tasks.Route(p.task).Config.Deadline.Std())}}
}

// round numbers a task's deliveries, so that a redelivery wakes again and a repeated step does not.
func round(t task.Task) int {
	results := 0
	for _, notice := range t.Notices {
		if notice.Kind == task.NoticeResult {
			results++
		}
	}
	return results
}

func earlierWake(state session.State, t task.Task) task.WakeState {
	for _, wake := range slices.Backward(state.Wakes) {
		if number, ok := wake.Rounds[t.ID]; ok && number == round(t) {
			return wake.State
		}
	}
	return ""
}
