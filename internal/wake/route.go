package wake

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/notify"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/task"
)

const (
	// maxAgentRun bounds an agent that a wake started, since it holds up the session's other wakes.
	maxAgentRun = 2 * time.Hour
	// hookBusyLimit bounds the wait on a turn that only a hook told of: an
	// interrupted turn has no end event.
	hookBusyLimit = 2 * time.Minute
	statusTimeout = 5 * time.Second
)

// Route is all that it takes to reach one session.
type Route struct {
	Agent agents.Caller
	// Env and Dir are those of the task's caller.
	Env program.Env
	Dir string
	// Show is the command with which the session reads a task.
	Show       string
	Config     config.Wake
	ConfigPath string
}

// Describe says whether the session can be woken, and how or why not.
func (r Route) Describe() agents.Route {
	own := r.own()
	switch {
	case own.Live:
		return own
	case r.Config.Command != nil:
		return agents.Route{Live: true, Text: "The session will be woken through wake.command."}
	case r.Config.Webhook != "":
		return agents.Route{Live: true, Text: "The session will be woken through wake.webhook."}
	}
	return own
}

func (r Route) own() agents.Route {
	if r.Agent.Agent == "" {
		return agents.Route{Text: "The session cannot be woken: it belongs to no agent that Rouse knows. Set wake.command in " + r.ConfigPath + "."}
	}
	return r.Agent.Route(r.Env)
}

// send tries the agent's own route, and the configured one for an agent that
// has none. late is told how an agent ended that outlasted the send.
func (c *Courier) send(r Route, wake agents.Wake, late func(task.WakeState)) (task.WakeState, error) {
	ctx, cancel := context.WithTimeout(context.Background(), r.Config.Timeout.Std())
	defer cancel()
	own := r.own()
	switch {
	case own.Live:
		err := r.Agent.Send(ctx, r.Env, wake.Text)
		if errors.Is(err, agents.ErrClosed) && allMayResume(wake) {
			return c.resume(ctx, r, wake, late)
		}
		if err == nil || (errors.Is(err, agents.ErrNeedsRelay) && c.handToRelay(wake.Session, wake.Text)) {
			return task.WakeSent, nil
		}
		return task.WakeFailed, err
	case r.Config.Command != nil:
		command := program.Command{Argv: r.Config.Command, Dir: r.commandDir(), Env: agents.Scrub(r.Env).With("ROUSE_SESSION", string(wake.Session))}
		return c.runAgent(ctx, wake.Session, command, late, func(ctx context.Context, command program.Command) (task.WakeState, error) {
			return agents.SendByCommand(ctx, command, wake)
		})
	case r.Config.Webhook != "":
		return post(ctx, r.Config, wake)
	case allMayResume(wake) && c.isClosed(ctx, r, wake.Session):
		return c.resume(ctx, r, wake, late)
	}
	return task.WakeFailed, task.Permanent(errors.New(own.Text))
}

func (r Route) commandDir() string { return program.ExistingDir(r.Dir, filepath.Dir(r.ConfigPath)) }

func allMayResume(wake agents.Wake) bool {
	return !slices.ContainsFunc(wake.Tasks, func(t task.Task) bool { return !t.Delivery.Resume })
}

// isClosed trusts the agent's own word, and its end hook where it gives none.
func (c *Courier) isClosed(ctx context.Context, r Route, id task.SessionID) bool {
	if r.Agent.Agent == "" {
		return false
	}
	status := r.Agent.Status(ctx, r.Env)
	state, _ := c.sessions.Get(id)
	return status == agents.Closed || (status == agents.Unknown && state.Closed)
}

func (c *Courier) resume(ctx context.Context, r Route, wake agents.Wake, late func(task.WakeState)) (task.WakeState, error) {
	command, err := r.Agent.Resume(r.Env, r.Dir, wake.Text)
	if err != nil {
		return task.WakeFailed, task.Permanent(err)
	}
	return c.runAgent(ctx, wake.Session, command, late, func(ctx context.Context, command program.Command) (task.WakeState, error) {
		if _, err := command.Run(ctx); err != nil {
			// It may have acted before it failed, so it does not run twice.
			return task.WakeFailed, task.Permanent(err)
		}
		return task.WakeAcknowledged, nil
	})
}

func post(ctx context.Context, settings config.Wake, wake agents.Wake) (task.WakeState, error) {
	body, err := json.Marshal(wake)
	if err != nil {
		return task.WakeFailed, task.Permanent(err)
	}
	reply, err := notify.Webhook{URL: settings.Webhook, Secret: settings.Secret}.Post(ctx, wake.ID, body)
	switch {
	case err != nil:
		return task.WakeFailed, err
	case program.LastLine(reply) == string(task.WakeAcknowledged):
		return task.WakeAcknowledged, nil
	}
	return task.WakeSent, nil
}

// runAgent runs a command that may be the agent itself. If it outlasts ctx it
// is left to work and the wake counts as sent. It holds the session's lock, even
// past the worker's death, so that no second agent starts beside it.
func (c *Courier) runAgent(
	ctx context.Context, id task.SessionID, command program.Command, late func(task.WakeState),
	run func(context.Context, program.Command) (task.WakeState, error),
) (task.WakeState, error) {
	lock, err := c.sessions.AgentLock(id)
	if err != nil {
		return task.WakeFailed, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return task.WakeFailed, errors.Join(errors.New("the agent of an earlier wake is still running"), lock.Close())
	}
	command.Inherit = append(command.Inherit, lock)
	ended := make(chan result)
	go func() {
		long, cancel := context.WithTimeout(context.Background(), maxAgentRun)
		defer cancel()
		state, err := run(long, command)
		// Closing alone would leave the lock with any daemon that the command started.
		_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_UN)
		_ = lock.Close()
		select {
		case ended <- result{wake: task.Wake{State: state}, err: err}:
		case <-ctx.Done():
			late(state)
			c.Poke(id)
		}
	}()
	select {
	case r := <-ended:
		return r.wake.State, r.err
	case <-ctx.Done():
		return task.WakeSent, nil
	}
}

func (c *Courier) agentIsRunning(id task.SessionID) bool {
	lock, err := c.sessions.AgentLock(id)
	if err != nil {
		return false
	}
	defer lock.Close()
	defer func() { _ = syscall.Flock(int(lock.Fd()), syscall.LOCK_UN) }()
	return errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// sessionIsFree holds wakes back during a turn. The agent would only queue
// them, and here they merge, stay fresh, and can still be cancelled by a read.
func (c *Courier) sessionIsFree(ready []*parcel) bool {
	oldest, newest := ready[0], ready[len(ready)-1]
	id, route := oldest.task.Session, c.tasks.Route(newest.task)
	if c.agentIsRunning(id) {
		return false
	}
	status := agents.Unknown
	if route.own().Live {
		ctx, cancel := context.WithTimeout(context.Background(), statusTimeout)
		defer cancel()
		status = route.Agent.Status(ctx, route.Env)
	}
	switch {
	case status == agents.Busy:
		return time.Since(oldest.since) > maxAgentRun
	case status == agents.Closed || status == agents.Replaced || (status == agents.Open && route.Agent.Agent == agents.Claude):
		return true
	}
	state, _ := c.sessions.Get(id)
	return !state.Busy || time.Since(oldest.since) > hookBusyLimit
}
