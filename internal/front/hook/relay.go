package hook

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/plumbing/wait"
)

// relayRetry is well within the time that a wake waits for its relay.
const relayRetry = 500 * time.Millisecond

// relay waits out a worker that is down, and starts none: that would undo `starter daemon stop`.
// Only a session that is opened again starts one, since it may have missed a wake.
func relay(ctx context.Context, worker client.Client, event agents.Event) error {
	if !event.HasRelay(worker.Env) {
		return nil
	}
	opened := event.Kind == agents.Start
	if opened {
		if err := awaitOpening(ctx, worker, event); err != nil {
			return err
		}
	}
	state, err := session.Store{Home: worker.Home}.Get(event.Session)
	if err != nil || (!state.Dispatched && !state.MayLoseResults()) {
		return err
	}
	if opened {
		if err := worker.EnsureWorker(ctx); err != nil {
			return err
		}
	}
	return event.Relay(ctx, worker.Env, func(ctx context.Context) (string, error) {
		for {
			reply, err := api.Relay.Call(ctx, worker.IfRunning(), api.RelayRequest{Session: event.Session, Opened: opened})
			failure, answered := errors.AsType[*api.Error](err)
			if err == nil || (answered && failure.Code != api.Stopping) || !worker.Home.Exists() {
				return reply.Text, err
			}
			if !wait.Sleep(ctx, relayRetry) {
				return "", ctx.Err()
			}
		}
	})
}

// awaitOpening waits until the hook that runs beside this one has noted the
// opening, and Claude Code itself says that it is ready.
func awaitOpening(ctx context.Context, worker client.Client, event agents.Event) error {
	const patience, pause = 30 * time.Second, 50 * time.Millisecond
	for began := time.Now(); time.Since(began) < patience; time.Sleep(pause) {
		state, _ := session.Store{Home: worker.Home}.Get(event.Session)
		caller := event.Caller(worker.Env)
		if status := caller.Status(ctx, worker.Env); state.Agent.PID == caller.PID && !state.Closed && (status == agents.Open || status == agents.Busy) {
			return nil
		}
	}
	return errors.New("the session did not open in time, so it is offered its results at its next prompt")
}
