package hook

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/client"
	"github.com/rouse/rouse/internal/session"
)

// relayRetry is well within the time that a wake waits for its relay.
const relayRetry = 500 * time.Millisecond

// relay waits out a worker that is down, and starts none: that would undo `starter daemon stop`.
func relay(ctx context.Context, worker client.Client, event agents.Event) error {
	state, err := session.Store{Home: worker.Home}.Get(event.Session)
	if err != nil || !state.Dispatched {
		return err
	}
	return event.Relay(ctx, worker.Env, func(ctx context.Context) (string, error) {
		for {
			reply, err := api.Relay.Call(ctx, worker.IfRunning(), api.RelayRequest{Session: event.Session})
			failure, answered := errors.AsType[*api.Error](err)
			if err == nil || (answered && failure.Code != api.Stopping) || !worker.Home.Exists() {
				return reply.Text, err
			}
			select {
			case <-ctx.Done():
				return "", ctx.Err()
			case <-time.After(relayRetry):
			}
		}
	})
}
