// Package waker takes a message to a session by that session's route: the
// agent's own, a command or a webhook. The plugin decides what to send, and when.
package waker

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/engine/wake"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// Sender has the parts of a parts.MergingWaker.
type Sender struct {
	Sessions session.Store
	// Route says how a task's session is reached now.
	Route func(task.Task) Route
	// Noted is called when the end of a message has been written to a session's file, and no hook will tell of that.
	Noted func(task.SessionID)
	// Answered is given what an agent that ran with no window said of a task.
	Answered func(id task.ID, answer string)

	relays, toolHooks waitingHooks
	// releasedMidTurn has a key for each session whose next message is meant for a hook in toolHooks.
	releasedMidTurn sync.Map
	// watched has a key for each session whose transcript is being watched.
	watched sync.Map
}

// Rules gives the limits that the config of a task's caller sets.
func (s *Sender) Rules(t task.Task) parts.WakeRules {
	settings := s.Route(t).Config
	return parts.WakeRules{Budget: settings.Budget, Deadline: settings.Deadline.Std()}
}

// Send sends one message.
func (s *Sender) Send(ctx context.Context, m parts.WakeMessage) (task.Wake, error) {
	tasks := m.Tasks()
	route := s.Route(newest(tasks))
	id, _ := s.Sessions.Current(m.Session)
	expected := session.Expect(m.Marker, tasks)
	// The session's hook may see the marker before the send returns.
	if _, err := s.Sessions.Update(id, func(state *session.State) {
		if state.Expect(expected); !route.own().Live {
			state.StartTurn(expected)
		}
	}); err != nil {
		return task.Wake{}, err
	}
	message := agents.Wake{ID: m.ID, Session: id, Text: expected.Mark(route.Text(m.Judged)), Tasks: tasks}
	state, err := task.WakeSent, error(nil)
	if !s.handToToolHook(ctx, newest(tasks), id, message.Text) {
		state, err = s.send(route, message, func(late task.WakeState) {
			if late == task.WakeAcknowledged {
				_, _ = s.Sessions.Update(id, func(state *session.State) { state.Acknowledge(m.Marker) })
				s.Noted(id)
			}
		})
	}
	switch {
	case errors.Is(err, agents.ErrReplaced):
		return task.Wake{State: task.WakeSkipped, Detail: err.Error()}, nil
	case errors.Is(err, agents.ErrClosed):
		// Those that may resume it go next, by themselves.
		err = task.Permanent(fmt.Errorf("%w. %s", err, whatFollowsClosed))
		return task.Wake{}, wake.FailOnly(err, func(t task.Task) bool { return !t.Delivery.Resume || allMayResume(message) })
	}
	return task.Wake{State: state}, err
}

const whatFollowsClosed = "It gets the result when it is next used; --resume would have continued it"

// Unreachable says why no wake need be tried for a task, if its session is known to be closed.
func (s *Sender) Unreachable(ctx context.Context, t task.Task) string {
	if route := s.Route(t); t.Delivery.Resume || !route.own().Live || route.Agent.Status(ctx, route.Env) != agents.Closed {
		return ""
	}
	return agents.ErrClosed.Error() + ". " + whatFollowsClosed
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
