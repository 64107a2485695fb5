package waker

import (
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/engine/wake"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/parts"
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
func (r Route) Text(judged []parts.Judgement) string {
	text := wake.Text(r.Show, judged...)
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
