package wake

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/session"
	"github.com/rouse/rouse/task"
)

const (
	// maxMerged keeps one message within what every route takes.
	maxMerged = 100
	// retrySoon brings a failed wake straight back to its line, which does the pacing.
	retrySoon = 50 * time.Millisecond
)

// deliver judges the parcels and sends one message for them. Its error is a failure that may pass.
func (c *Courier) deliver(l *line, parcels []*parcel) error {
	parcels, judged := c.judge(l, parcels[:min(len(parcels), maxMerged)])
	if len(parcels) == 0 {
		return nil
	}
	route := c.tasks.Route(parcels[len(parcels)-1].task)
	note := session.NewWake()
	for _, p := range parcels {
		note.Rounds[p.task.ID] = round(p.task)
	}
	var state task.WakeState
	err := c.spend(l.session, &note, route.Config.Budget)
	if err == nil {
		state, err = c.send(route, message(l.session, route, note, judged), func(late task.WakeState) { c.settle(l.session, note, late) })
		c.settle(l.session, note, state)
	}
	switch spent, refused := errors.AsType[*budgetError](err); {
	case err == nil:
		c.finish(l, c.sent(parcels[0], state), parcels...)
	case refused:
		// One failure tells the human; more would only repeat it.
		if !spent.humanKnows {
			c.finish(l, result{err: task.Permanent(err)}, parcels[0])
			parcels = parcels[1:]
		}
		c.finish(l, skipped(err.Error()), parcels...)
	case errors.Is(err, agents.ErrReplaced):
		c.finish(l, skipped(err.Error()), parcels...)
	case errors.Is(err, agents.ErrClosed):
		// Those that may resume it stay, and go next.
		stranded := slices.DeleteFunc(parcels, func(p *parcel) bool { return p.task.Delivery.Resume })
		c.finish(l, result{err: task.Permanent(fmt.Errorf("%w. The result is offered when it is next used; --resume would have continued it", err))}, stranded...)
	case task.IsPermanent(err):
		c.finish(l, result{err: err}, parcels...)
	default:
		c.finish(l, result{err: task.RetryAfter(err, retrySoon)}, parcels...)
		return err
	}
	return nil
}

// judge asks each parcel's gate, and ends the wakes that may not go.
func (c *Courier) judge(l *line, parcels []*parcel) (going []*parcel, judged []rouse.Judgement) {
	all := make([]rouse.Judgement, len(parcels))
	var group sync.WaitGroup
	for i, p := range parcels {
		group.Go(func() { all[i] = p.gate(p.ctx) })
	}
	group.Wait()
	for i, p := range parcels {
		if all[i].Proceed && p.ctx.Err() == nil {
			going, judged = append(going, p), append(judged, all[i])
		} else {
			c.finish(l, result{err: p.ctx.Err()}, p)
		}
	}
	return going, judged
}

func message(to task.SessionID, route Route, note session.Wake, judged []rouse.Judgement) agents.Wake {
	wake := agents.Wake{Session: to, Text: note.Mark(route.Text(judged))}
	var rounds []string
	for _, j := range judged {
		wake.Tasks = append(wake.Tasks, j.Task)
		rounds = append(rounds, fmt.Sprintf("%s-%d", j.Task.ID, note.Rounds[j.Task.ID]))
	}
	slices.SortStableFunc(wake.Tasks, task.FailuresFirst)
	slices.Sort(rounds)
	wake.ID = "wake-" + string(envelope.Sum([]byte(strings.Join(rounds, " ")))[:20])
	return wake
}
