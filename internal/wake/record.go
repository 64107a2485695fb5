package wake

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/session"
	"github.com/rouse/rouse/task"
)

const budgetPeriod = time.Hour

// budgetError is a wake refused for the session's budget.
type budgetError struct {
	budget int
	// humanKnows is set if an earlier refusal has told them.
	humanKnows bool
}

func (e *budgetError) Error() string {
	return fmt.Sprintf("the session has spent its budget of %d wakes an hour, and may be in a loop. If it is not, raise wake.budget", e.budget)
}

// spend notes the wake before it is sent, since its acknowledgement may come
// before the send returns. It refuses one past the budget.
func (c *Courier) spend(id task.SessionID, note *session.Wake, budget int) error {
	var refusal error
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
		if spent < budget {
			s.Wakes, s.BudgetTold = append(s.Wakes, *note), time.Time{}
			return
		}
		told := time.Since(s.BudgetTold) < budgetPeriod
		if refusal = (&budgetError{budget, told}); !told {
			s.BudgetTold = time.Now()
		}
	})
	return cmp.Or(err, refusal)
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
