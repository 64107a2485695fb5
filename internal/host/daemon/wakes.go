package daemon

import (
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/waker"
	"github.com/rouse/rouse/task"
)

func (d *Daemon) routeOf(t task.Task) waker.Route {
	_, state := d.sessions.Current(t.Session)
	route := d.route(d.setting(t.ID), state.Agent)
	route.SessionDir = state.Dir
	return route
}

func (d *Daemon) route(s setting, agent agents.Caller) waker.Route {
	show := d.Home.ShellPrefix(s.env) + d.Install.Command(s.env) + " show"
	return waker.Route{Agent: agent, Env: s.env, Dir: s.dir, Show: show, Config: s.config.Wake, ConfigPath: s.config.Path}
}
