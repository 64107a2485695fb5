// Package hook handles an agent's hook events. It notes them in the session's
// file first, so that none is lost while the worker is down.
package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/client"
	"github.com/rouse/rouse/internal/session"
	"github.com/rouse/rouse/task"
)

const (
	// patience is the most that a hook holds its agent up.
	patience = time.Second
	// maxEventBytes leaves room for a prompt with pasted files.
	maxEventBytes = 64 << 20
)

// Call is one run of `starter hook`.
type Call struct {
	Agent agents.Name
	// Wait makes it Claude Code's background Stop hook.
	Wait bool
}

// Handle reads one event and prints the reply to it.
func (c Call) Handle(ctx context.Context, worker client.Client, stdin io.Reader, stdout io.Writer) error {
	worker.AnyBuild = true
	type handled struct {
		event agents.Event
		offer string
		err   error
	}
	done := make(chan handled, 1)
	quick, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	go func() {
		var h handled
		if h.event, h.err = c.read(worker, stdin); h.err == nil && !c.Wait {
			h.offer, h.err = note(quick, worker, h.event)
		}
		done <- h
	}()
	select {
	case <-quick.Done():
		return fmt.Errorf("gave up after %s", patience)
	case h := <-done:
		if c.Wait && h.err == nil {
			return relay(ctx, worker, h.event)
		}
		_, err := stdout.Write(h.event.Reply(h.offer))
		return errors.Join(h.err, err)
	}
}

func (c Call) read(worker client.Client, stdin io.Reader) (agents.Event, error) {
	input, err := io.ReadAll(io.LimitReader(stdin, maxEventBytes))
	if err != nil {
		return agents.Event{}, err
	}
	event, err := agents.ParseEvent(c.Agent, input)
	if err != nil {
		return event, err
	}
	if c.Agent == "" {
		if caller, ok := agents.Detect(worker.Env); ok && caller.Session == event.Session {
			event.Agent = caller.Agent
		}
	}
	return event, task.ValidateName("session", string(event.Session))
}

// note stores the event, and returns the results to offer the session.
func note(ctx context.Context, worker client.Client, event agents.Event) (string, error) {
	if event.Kind == agents.BeforeTool || event.Kind == agents.Other {
		return "", nil
	}
	if err := worker.Home.Ensure(); err != nil {
		return "", err
	}
	byHuman := false
	state, err := session.Store{Home: worker.Home}.Update(event.Session, func(s *session.State) {
		if event.Agent != "" && event.Kind != agents.End {
			s.Reach(event.Caller(worker.Env))
		}
		byHuman = s.Follow(event, time.Now().UTC())
	})
	if err != nil || !state.Dispatched {
		return "", err
	}
	// A wake's own turn is offered nothing: what is pending will have its own wake.
	reply, err := api.Moved.Call(ctx, worker.IfRunning(), api.MovedRequest{Session: event.Session, Offer: byHuman})
	if errors.Is(err, client.ErrNotRunning) && byHuman {
		// As after a reboot. The worker starts in the background, and the next prompt finds it.
		return "", worker.StartInBackground()
	}
	if errors.Is(err, client.ErrNotRunning) {
		return "", nil
	}
	return reply.Text, err
}

func relay(ctx context.Context, worker client.Client, event agents.Event) error {
	state, err := session.Store{Home: worker.Home}.Get(event.Session)
	if err != nil || !state.Dispatched {
		return err
	}
	return event.Relay(ctx, worker.Env, func(ctx context.Context) (string, error) {
		reply, err := api.Relay.Call(ctx, worker, api.RelayRequest{Session: event.Session})
		return reply.Text, err
	})
}
