package adapters

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/notify"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/task"
)

// WakeCommand returns a waker that runs a program with {"id", "session", "text",
// "tasks"} on stdin. Exit 0 means sent, and a line that says "acknowledged" that
// the agent has it. show is how the agent reads a task, as in "mytool show".
//
// The program should hand the wake over and end. At its time-out it is killed,
// and not run again, since the agent may have acted.
func WakeCommand(c Command, show string) (rouse.Waker, error) {
	return newWaker(show, c.timeout(sendTimeout), func(ctx context.Context, wake agents.Wake) (task.WakeState, error) {
		state, err := agents.SendByCommand(ctx, c.program(), wake)
		if errors.Is(err, context.DeadlineExceeded) {
			return task.WakeSent, nil
		}
		return state, err
	}), c.check()
}

// WakeWebhook returns a waker that posts what WakeCommand's program gets, signed
// as Webhook's notices are. A 2xx reply means sent, and one whose last line says
// "acknowledged" that the agent has it.
func WakeWebhook(address, secret, show string) (rouse.Waker, error) {
	webhook := notify.Webhook{URL: address, Secret: secret}
	return newWaker(show, sendTimeout, func(ctx context.Context, wake agents.Wake) (task.WakeState, error) {
		state, err := agents.SendByWebhook(ctx, webhook, wake)
		if errors.Is(err, request.ErrUnanswered) && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return task.WakeSent, nil
		}
		return state, err
	}), webhook.Check()
}

func newWaker(show string, timeout time.Duration, send func(context.Context, agents.Wake) (task.WakeState, error)) rouse.Waker {
	return &rouse.MergingWaker{Send: func(ctx context.Context, m rouse.WakeMessage) (task.Wake, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		wake := agents.Wake{ID: m.ID, Session: m.Session, Text: rouse.WakeText(show, m.Judged...)}
		for _, t := range m.Tasks() {
			wake.Tasks = append(wake.Tasks, engine.Conceal(engine.Host{}, t))
		}
		state, err := send(ctx, wake)
		return task.Wake{State: state}, err
	}}
}
