package wake

import (
	"errors"
	"fmt"
	"maps"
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
	budgetPeriod = time.Hour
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
	if refusal, refused := c.spend(l.session, &note, route.Config.Budget); refused {
		// One notice tells the human; the others would only repeat it.
		c.finish(l, refusal, parcels[0])
		c.finish(l, overBudget(route.Config.Budget, true), parcels[1:]...)
		return nil
	}
	state, err := c.send(route, message(l.session, route, note, judged), func(late task.WakeState) { c.settle(l.session, note, late) })
	c.settle(l.session, note, state)
	switch {
	case err == nil:
		c.finish(l, c.sent(parcels[0], state), parcels...)
	case errors.Is(err, agents.ErrReplaced):
		c.finish(l, result{wake: task.Wake{State: task.WakeSkipped, Detail: err.Error()}}, parcels...)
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

// spend notes the wake before it is sent, since its acknowledgement may come
// before the send returns. It refuses one past the budget.
func (c *Courier) spend(id task.SessionID, note *session.Wake, budget int) (refusal result, refused bool) {
	_, err := c.sessions.Update(id, func(s *session.State) {
		// A retry keeps its marker: the agent may have got an attempt that seemed to fail.
		if i := slices.IndexFunc(s.Wakes, func(w session.Wake) bool { return maps.Equal(w.Rounds, note.Rounds) }); i >= 0 {
			if note.Marker = s.Wakes[i].Marker; s.Wakes[i].State == task.WakeAcknowledged {
				note.State = task.WakeAcknowledged
			}
			s.Wakes = slices.Delete(s.Wakes, i, i+1)
		}
		spent := 0
		for _, wake := range s.Wakes {
			if wake.State != task.WakeFailed && time.Since(wake.At) < budgetPeriod {
				spent++
			}
		}
		if refused = spent >= budget; !refused {
			s.Wakes, s.BudgetTold = append(s.Wakes, *note), time.Time{}
			return
		}
		told := time.Since(s.BudgetTold) < budgetPeriod
		if refusal = overBudget(budget, told); !told {
			s.BudgetTold = time.Now()
		}
	})
	if err != nil {
		return result{err: err}, true
	}
	return refusal, refused
}

func overBudget(budget int, humanKnows bool) result {
	why := fmt.Sprintf("the session has spent its budget of %d wakes an hour, and may be in a loop. If it is not, raise wake.budget", budget)
	if humanKnows {
		return result{wake: task.Wake{State: task.WakeSkipped, Detail: why}}
	}
	return result{err: task.Permanent(errors.New(why))}
}

// settle notes how far a wake got. One that did not go costs no budget.
func (c *Courier) settle(id task.SessionID, note session.Wake, state task.WakeState) {
	_, _ = c.sessions.Update(id, func(s *session.State) {
		i := slices.IndexFunc(s.Wakes, func(w session.Wake) bool { return w.Marker == note.Marker })
		switch {
		case i < 0 || s.Wakes[i].State == task.WakeAcknowledged:
		case state == task.WakeSent || state == task.WakeAcknowledged:
			s.Wakes[i].State = state
		case s.Wakes[i].State == task.WakePending:
			s.Wakes[i].State = task.WakeFailed
		}
	})
	if state == task.WakeAcknowledged {
		c.Reconcile(id)
	}
}

// Reconcile passes on the acknowledgements that a session's hook has noted.
func (c *Courier) Reconcile(id task.SessionID) {
	state, _ := c.sessions.Get(id)
	for _, wake := range append(state.Wakes, state.Offer) {
		for taskID := range wake.Rounds {
			if wake.State == task.WakeAcknowledged && !c.tasks.SessionHas(taskID) {
				c.tasks.Acknowledge(taskID)
			}
		}
	}
}
