package daemon

import (
	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/wake"
	"github.com/rouse/rouse/task"
)

func (d *Daemon) routeOf(t task.Task) wake.Route {
	_, state := d.sessions.Current(t.Session)
	route := d.route(d.setting(t.ID), state.Agent)
	route.SessionDir = state.Dir
	return route
}

func (d *Daemon) route(s setting, agent agents.Caller) wake.Route {
	show := d.Home.ShellPrefix(s.env) + d.Install.Command(s.env) + " show"
	return wake.Route{Agent: agent, Env: s.env, Dir: s.dir, Show: show, Config: s.config.Wake, ConfigPath: s.config.Path}
}
