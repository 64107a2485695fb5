// Package hook handles an agent's hook events. It notes them in the session's
// file first, so that none is lost while the worker is down.
package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/front/follow"
	"github.com/rouse/rouse/task"
)

const (
	// localPatience bounds reading an event and noting it. It is the longer, since an event missed is lost.
	localPatience = 3 * time.Second
	// workerPatience bounds a call to the worker, which can catch up later. It
	// outlasts the second for which the worker may hold a call in the middle of a turn.
	workerPatience = 1500 * time.Millisecond
	// startPatience bounds the start of a worker for a turn that has died, which keeps nobody waiting.
	startPatience = 20 * time.Second
	// maxEventBytes leaves room for a prompt with pasted files.
	maxEventBytes = 64 << 20
)

// Call is one run of `starter hook`.
type Call struct {
	Agent agents.Name
	// Wait makes it one of Claude Code's background hooks.
	Wait bool
}

// Handle reads one event and prints the reply to it.
func (c Call) Handle(ctx context.Context, worker client.Client, stdin io.Reader, stdout io.Writer) error {
	worker.AnyBuild = true
	event, err := inTime("no event came on stdin", func() (agents.Event, error) { return c.read(worker, stdin) })
	switch {
	case err != nil:
		return err
	case event.IsBorrowed(worker.Env), worker.Env.Get(agents.ReporterVariable) != "":
		return nil
	case c.Wait:
		return relay(ctx, worker, event)
	case readsOwnTask(worker, event):
		_, err := stdout.Write(event.Allow("It only reads a Rouse task of this session."))
		return err
	}
	observed, observeErr := follow.Observe(ctx, worker, event)
	return errors.Join(observeErr, answer(ctx, worker, event, observed, stdout), followChecks(ctx, worker, event, stdout))
}

// answer prints what the agent is to hear, after what was observed.
func answer(ctx context.Context, worker client.Client, event agents.Event, observed string, stdout io.Writer) error {
	text, err := textFor(ctx, worker, event)
	if reply := event.Reply(strings.TrimSpace(observed + "\n" + text)); reply != nil {
		if _, writeErr := stdout.Write(reply); writeErr != nil {
			return errors.Join(err, writeErr)
		}
	}
	if text == "" || event.Subagent != "" {
		return err
	}
	// Only now is it certain that the agent has the text.
	if _, err := update(worker, event.Session, func(s *session.State) { s.Saw(text) }); err != nil {
		return err
	}
	_, err = tell(ctx, worker, api.MovedRequest{Session: event.Session})
	return err
}

// textFor notes an event, and returns the context that it calls for, if any.
func textFor(ctx context.Context, worker client.Client, event agents.Event) (string, error) {
	switch {
	case event.Kind == agents.BeforeTool || event.Kind == agents.Other:
		return "", nil
	case event.Subagent != "":
		// A subagent's events say nothing of its parent's turn, and it must not take its parent's results.
		return adviceForSubagent(ctx, worker, event)
	case event.Kind == agents.AfterTool:
		return afterTool(ctx, worker, event)
	case event.Kind == agents.AfterBatch:
		return "", afterBatch(ctx, worker, event)
	}
	state, byHuman, err := note(ctx, worker, event)
	if err != nil || !state.Dispatched {
		return "", err
	}
	if event.Kind == agents.TurnFailed && state.HasLostResults() {
		// The task may be done, and then nothing else would start a worker to tell the person.
		starting, cancel := context.WithTimeout(ctx, startPatience)
		defer cancel()
		if err := worker.EnsureWorker(starting); err != nil {
			return "", err
		}
	}
	// A wake's own turn is offered nothing: what is pending will have its own wake.
	return tell(ctx, worker, api.MovedRequest{Session: event.Session, Offer: byHuman})
}

// afterTool runs after every tool call, so it writes nothing unless there is news.
func afterTool(ctx context.Context, worker client.Client, event agents.Event) (string, error) {
	state, err := session.Store{Home: worker.Home}.Get(event.Session)
	if err == nil && state.HasSentWake() {
		_, _, err = note(ctx, worker, event)
	}
	if err != nil || !state.Dispatched {
		return "", err
	}
	return tell(ctx, worker, api.MovedRequest{Session: event.Session, MidTurn: true})
}

// afterBatch runs as often as the model is asked, so it too writes nothing unless it must.
func afterBatch(ctx context.Context, worker client.Client, event agents.Event) error {
	state, err := session.Store{Home: worker.Home}.Get(event.Session)
	if err == nil && len(state.Unanswered) > 0 {
		_, _, err = note(ctx, worker, event)
	}
	return err
}

// inTime leaves a step that blocks behind. The process is about to end.
func inTime[T any](stuck string, step func() (T, error)) (T, error) {
	var value, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = step()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-time.After(localPatience):
		return zero, fmt.Errorf("%s within %s", stuck, localPatience)
	}
}

// read takes one JSON value, and so need not wait for the pipe to close.
func (c Call) read(worker client.Client, stdin io.Reader) (agents.Event, error) {
	var input json.RawMessage
	if err := json.NewDecoder(io.LimitReader(stdin, maxEventBytes)).Decode(&input); err != nil {
		return agents.Event{}, fmt.Errorf("stdin is not an event in JSON: %w", err)
	}
	event, err := agents.ParseEvent(c.Agent, input)
	if err != nil {
		return event, err
	}
	if c.Agent == "" {
		if caller := agents.Detect(worker.Env); caller.Session == event.Session {
			event.Agent = caller.Agent
		}
	}
	return event, task.ValidateName("session", string(event.Session))
}

func update(worker client.Client, id task.SessionID, change func(*session.State)) (session.State, error) {
	return inTime("the session's file was not free", func() (session.State, error) {
		if err := worker.Home.Ensure(); err != nil {
			return session.State{}, err
		}
		return session.Store{Home: worker.Home}.Update(id, change)
	})
}

// tell has the worker look at the session's file, and returns the results to offer.
func tell(ctx context.Context, worker client.Client, request api.MovedRequest) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, workerPatience)
	defer cancel()
	reply, err := api.Moved.Call(ctx, worker.IfRunning(), request)
	switch {
	case !errors.Is(err, client.ErrNotRunning):
		return reply.Text, err
	case request.Offer:
		// As after a reboot. The next prompt finds the worker running.
		return "", worker.StartInBackground()
	}
	return "", nil
}
