package wake

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/config"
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
	// SessionDir is where the agent works, if a hook has told.
	SessionDir string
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

// Text words a message about these results.
func (r Route) Text(judged []rouse.Judgement) string {
	text := rouse.WakeText(r.Show, judged...)
	if r.Agent.Agent.HasMCP() {
		text += " If a sandbox refuses that command, use the show tool of the rouse MCP server."
	}
	return text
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
		return c.attend(ctx, wake.Session, late, func(ctx context.Context, lock *os.File) (task.WakeState, error) {
			return agents.SendByCommand(ctx, program.Command{Argv: r.Config.Command, Dir: r.commandDir(), Env: r.Env, Inherit: []*os.File{lock}}, wake)
		})
	case r.Config.Webhook != "":
		return c.post(ctx, r.Config, wake, late)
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
	command, err := r.Agent.Resume(ctx, r.Env, program.ExistingDir(r.SessionDir, r.Dir, r.Env.Get("HOME")), wake.Text)
	if err != nil {
		return task.WakeFailed, task.Permanent(err)
	}
	return c.attend(ctx, wake.Session, late, func(ctx context.Context, lock *os.File) (task.WakeState, error) {
		command.Inherit = []*os.File{lock}
		if _, err := command.Run(ctx); err != nil {
			// It may have acted before it failed, so it does not run twice.
			return task.WakeFailed, task.Permanent(err)
		}
		return task.WakeAcknowledged, nil
	})
}

// sessionIsFree holds wakes back during a turn. The agent would only queue
// them, and here they merge, stay fresh, and can still be cancelled by a read.
func (c *Courier) sessionIsFree(ready []*parcel) bool {
	oldest, newest := ready[0], ready[len(ready)-1]
	id, route := oldest.task.Session, c.tasks.Route(newest.task)
	if c.agentIsRunning(id) {
		return time.Since(oldest.since) > maxAgentRun
	}
	status := agents.Unknown
	if route.own().Live {
		ctx, cancel := context.WithTimeout(context.Background(), statusTimeout)
		defer cancel()
		status = route.Agent.Status(ctx, route.Env)
	}
	state, _ := c.sessions.Get(id)
	switch {
	case status == agents.Busy:
		// An agent may call itself busy for its background work, after its hook has said that the turn is over.
		turnIsOver := !state.Busy && !state.Prompted.IsZero()
		return turnIsOver || time.Since(oldest.since) > maxAgentRun
	case status == agents.Closed || status == agents.Replaced || (status == agents.Open && route.Agent.Agent == agents.Claude):
		return true
	}
	return !state.Busy || time.Since(oldest.since) > hookBusyLimit
}
