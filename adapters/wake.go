package adapters

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/notify"
	"github.com/rouse/rouse/internal/request"
	"github.com/rouse/rouse/task"
)

// WakeCommand returns a waker that runs a program with {"id", "session", "text",
// "tasks"} on stdin. Exit 0 means sent, and a line that says "acknowledged" that
// the agent has it. show is how the agent reads a task, as in "mytool show".
//
// The program should hand the wake over and end. At its time-out it is killed,
// and not run again, since the agent may have acted.
func WakeCommand(c Command, show string) (rouse.Waker, error) {
	return waker{show: show, timeout: c.timeout(sendTimeout), send: func(ctx context.Context, wake agents.Wake) (task.WakeState, error) {
		state, err := agents.SendByCommand(ctx, c.program(), wake)
		if errors.Is(err, context.DeadlineExceeded) {
			return task.WakeSent, nil
		}
		return state, err
	}}, c.check()
}

// WakeWebhook returns a waker that posts what WakeCommand's program gets, signed
// as Webhook's notices are. A 2xx reply means sent, and one whose last line says
// "acknowledged" that the agent has it.
func WakeWebhook(address, secret, show string) (rouse.Waker, error) {
	webhook := notify.Webhook{URL: address, Secret: secret}
	return waker{show: show, timeout: sendTimeout, send: func(ctx context.Context, wake agents.Wake) (task.WakeState, error) {
		state, err := agents.SendByWebhook(ctx, webhook, wake)
		if errors.Is(err, request.ErrUnanswered) && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return task.WakeSent, nil
		}
		return state, err
	}}, webhook.Check()
}

type waker struct {
	show    string
	timeout time.Duration
	send    func(context.Context, agents.Wake) (task.WakeState, error)
}

func (w waker) Wake(ctx context.Context, t task.Task, gate rouse.Gate) (task.Wake, error) {
	judgement := gate(ctx)
	if !judgement.Proceed {
		return task.Wake{State: task.WakeSkipped}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	state, err := w.send(ctx, agents.Wake{
		// A retry has as many notices before it, and a redelivery has more.
		ID:      fmt.Sprintf("%s-wake-%d", t.ID, len(t.Notices)),
		Session: t.Session,
		Text:    rouse.WakeText(w.show, judgement),
		Tasks:   []task.Task{rouse.Conceal(rouse.Host{}, judgement.Task)},
	})
	return task.Wake{State: state}, err
}
