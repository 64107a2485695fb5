// Package wake takes a message to a session by that session's route: the
// agent's own, a command or a webhook. The plugin decides what to send, and when.
package wake

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/session"
	"github.com/rouse/rouse/task"
)

// Sender has the parts of a rouse.MergingWaker.
type Sender struct {
	Sessions session.Store
	// Route says how a task's session is reached now.
	Route func(task.Task) Route
	// Acknowledged is called when an agent that outlasted its send says that it has the message.
	Acknowledged func(task.SessionID)

	mu     sync.Mutex
	relays map[task.SessionID]chan string
}

// Rules gives the limits that the config of a task's caller sets.
func (s *Sender) Rules(t task.Task) rouse.WakeRules {
	settings := s.Route(t).Config
	return rouse.WakeRules{Budget: settings.Budget, Deadline: settings.Deadline.Std()}
}

// Send sends one message.
func (s *Sender) Send(_ context.Context, m rouse.WakeMessage) (task.Wake, error) {
	tasks := m.Tasks()
	route := s.Route(newest(tasks))
	expected := session.Expect(m.Marker, tasks)
	// The session's hook may see the marker before the send returns.
	if _, err := s.Sessions.Update(m.Session, func(state *session.State) { state.Expect(expected) }); err != nil {
		return task.Wake{}, err
	}
	message := agents.Wake{ID: m.ID, Session: m.Session, Text: expected.Mark(route.Text(m.Judged)), Tasks: tasks}
	state, err := s.send(route, message, func(late task.WakeState) {
		if late == task.WakeAcknowledged {
			_, _ = s.Sessions.Update(m.Session, func(state *session.State) { state.Saw(message.Text) })
			s.Acknowledged(m.Session)
		}
	})
	switch {
	case errors.Is(err, agents.ErrReplaced):
		return task.Wake{State: task.WakeSkipped, Detail: err.Error()}, nil
	case errors.Is(err, agents.ErrClosed):
		// Those that may resume it go next, by themselves.
		err = task.Permanent(fmt.Errorf("%w. The result is offered when it is next used; --resume would have continued it", err))
		return task.Wake{}, activities.FailOnly(err, func(t task.Task) bool { return !t.Delivery.Resume || allMayResume(message) })
	}
	return task.Wake{State: state}, err
}

func newest(tasks []task.Task) task.Task {
	last := tasks[0]
	for _, t := range tasks {
		if t.CreatedAt.After(last.CreatedAt) {
			last = t
		}
	}
	return last
}
