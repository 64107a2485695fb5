package service

import (
	"context"
	"errors"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/notify"
	"github.com/rouse/rouse/task"
)

var errNoWebhook = errors.New("a shared queue wakes a session only by webhook: set wake.webhook in its workers' config, or drop wake")

// mayWakeByWebhook needs no leave from fleet.allow, since such a wake goes only to the config's own address.
func mayWakeByWebhook(settings config.Config, delivery task.Delivery) error {
	switch {
	case delivery.Resume:
		return errors.New("a shared queue cannot resume an agent: drop resume")
	case delivery.Wake && settings.Wake.Webhook == "":
		return errNoWebhook
	}
	return nil
}

// webhookWaker keeps nothing on this machine, so any replica may send a session's next message.
func webhookWaker(settings func() config.Config, beingRead func(task.ID) bool) *rouse.MergingWaker {
	return &rouse.MergingWaker{
		BeingRead: beingRead,
		Rules: func(task.Task) rouse.WakeRules {
			wake := settings().Wake
			return rouse.WakeRules{Budget: wake.Budget, Deadline: wake.Deadline.Std()}
		},
		Send: func(ctx context.Context, m rouse.WakeMessage) (task.Wake, error) {
			wake := settings().Wake
			if wake.Webhook == "" {
				return task.Wake{}, task.Permanent(errNoWebhook)
			}
			ctx, cancel := context.WithTimeout(ctx, wake.Timeout.Std())
			defer cancel()
			message := agents.Wake{ID: m.ID, Session: m.Session, Text: rouse.WakeText("", m.Judged...), Tasks: m.Tasks()}
			state, err := agents.SendByWebhook(ctx, notify.Webhook{URL: wake.Webhook, Secret: wake.Secret}, message)
			return task.Wake{State: state}, err
		},
	}
}
