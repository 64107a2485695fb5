package agents

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

var (
	// ErrClosed says that the session is known to be closed, so it may be resumed.
	ErrClosed = errors.New("the session is closed")
	// ErrReplaced says that the window has gone on to another conversation.
	ErrReplaced = errors.New("the conversation was cleared or replaced")
	// ErrNeedsRelay says that only the session's own hook can deliver: see Relay.
	// It is temporary, since that hook starts when the session's turn ends.
	ErrNeedsRelay = errors.New("in bypass-permissions mode only Claude Code's own Stop hook can wake it, and none is waiting")
)

// Route says whether a session can be woken.
type Route struct {
	// Live is set if Send can start a turn in the session.
	Live bool `json:"live"`
	// Text is for a person or an agent: how, or why not and what would mend that.
	Text string `json:"text"`
}

// Status is what is known of a session right now.
type Status string

// The statuses. An Open session is idle, or its agent does not tell busy from idle.
const (
	Unknown  Status = "unknown"
	Open     Status = "open"
	Busy     Status = "busy"
	Closed   Status = "closed"
	Replaced Status = "replaced"
)

// absence is nil while the session may still be there.
func (s Status) absence() error {
	switch s {
	case Closed:
		return ErrClosed
	case Replaced:
		return ErrReplaced
	}
	return nil
}

// Route says how the session will be woken. It runs nothing and connects to nothing.
func (c Caller) Route(env program.Env) Route {
	a := c.Agent.agent()
	switch {
	case a == nil:
		return Route{Text: "No agent will be woken, since it is not certain which one asked. Pass --session and set wake.command in the config."}
	case c.Session == "":
		return c.noRoute("it did not say which session asked. " + a.traits().noSessionFix)
	}
	return a.route(c, env)
}

func (c Caller) noRoute(why string) Route {
	return Route{Text: c.Agent.Title() + " cannot be woken: " + why}
}

// Status asks after the session.
func (c Caller) Status(ctx context.Context, env program.Env) Status {
	if a := c.Agent.agent(); a != nil && c.Session != "" {
		return a.status(ctx, c, env)
	}
	return Unknown
}

// Send puts a short text into the session, which runs it after any turn under
// way. The text speaks with the user's or a colleague's voice, so it must hold
// no job output. Nil means sent, not acknowledged. The error is ErrClosed,
// ErrReplaced, a task.PermanentError, or else a temporary one.
func (c Caller) Send(ctx context.Context, env program.Env, text string) error {
	if err := c.Status(ctx, env).absence(); err != nil {
		return err
	}
	if route := c.Route(env); !route.Live {
		return task.Permanent(errors.New(route.Text))
	}
	return c.Agent.agent().send(ctx, c, env, text)
}

// Resume builds the command that continues the session headless, in the
// directory where it ran. Run it only for a session known to be closed: an
// open one would lose the turn.
func (c Caller) Resume(ctx context.Context, env program.Env, dir, text string) (program.Command, error) {
	a := c.Agent.agent()
	if a == nil || c.Session == "" {
		return program.Command{}, task.Permanent(fmt.Errorf("%s did not say which session to resume", c.Agent.Title()))
	}
	command, err := a.resume(ctx, c, Scrub(env).With("PWD", dir), notACommand(text))
	command.Dir = dir
	return command, err
}

// notACommand keeps a CLI from reading a prompt as one of its slash commands.
func notACommand(prompt string) string {
	if strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		return "Message:\n" + prompt
	}
	return prompt
}
