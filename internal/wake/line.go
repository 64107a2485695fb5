package wake

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/rouse/rouse/task"
)

const (
	// busyPoll is how often a busy session is asked after, where no hook tells.
	busyPoll = 250 * time.Millisecond
	// gatherLimit is how long a message waits for wakes that are on their way, to take them along.
	gatherLimit = 5 * time.Second
	// A failed send holds back the whole session, so that the retries of its tasks merge.
	firstBackoff = time.Second
	maxBackoff   = 30 * time.Second
)

func (c *Courier) serve(l *line) {
	var backoff time.Duration
	var notBefore, freeSince time.Time
	for {
		rested := time.Now().After(notBefore)
		ready, more := c.collect(l, rested)
		switch {
		case !more:
			return
		case len(ready) == 0 || !rested || !c.sessionIsFree(ready):
			freeSince = time.Time{}
		case c.stragglers(l, ready) && (freeSince.IsZero() || time.Since(freeSince) < gatherLimit):
			freeSince = cmp.Or(freeSince, time.Now())
		default:
			freeSince = time.Time{}
			if err := c.deliver(l, ready); err == nil {
				backoff = 0
			} else {
				backoff = min(max(firstBackoff, 2*backoff), maxBackoff)
				notBefore = time.Now().Add(max(backoff, askedDelay(err)))
			}
			continue
		}
		select {
		case <-l.poked:
		case <-time.After(busyPoll):
		}
	}
}

// stragglers reports whether a wake is due that is not yet among the ready ones.
func (c *Courier) stragglers(l *line, ready []*parcel) bool {
	return slices.ContainsFunc(c.tasks.Due(l.session), func(id task.ID) bool {
		return !slices.ContainsFunc(ready, func(p *parcel) bool { return p.task.ID == id }) && !c.tasks.BeingRead(id)
	})
}

func askedDelay(err error) time.Duration {
	if retry, ok := errors.AsType[*task.RetryError](err); ok {
		return retry.After
	}
	return 0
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
			c.finish(l, skipped("the session already has the result"), p)
		case c.tasks.Stopped(p.task.ID):
			c.finish(l, skipped("the task was stopped"), p)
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
		p.end(r)
	}
}

func (c *Courier) sent(p *parcel, state task.WakeState) result {
	if state == task.WakeAcknowledged {
		return result{wake: task.Wake{State: state}}
	}
	return result{wake: task.Wake{State: task.WakeSent, Deadline: time.Now().UTC().Add(c.tasks.Route(p.task).Config.Deadline.Std())}}
}
