package daemon

import (
	"path/filepath"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/internal/wake"
	"github.com/rouse/rouse/task"
)

func (d *Daemon) routeOf(t task.Task) wake.Route {
	state, _ := d.sessions.Get(t.Session)
	route := d.route(d.setting(t.ID), state.Agent)
	route.SessionDir = state.Dir
	return route
}

func (d *Daemon) route(s setting, agent agents.Caller) wake.Route {
	return wake.Route{Agent: agent, Env: s.env, Dir: s.dir, Show: d.showCommand(s.env), Config: s.config.Wake, ConfigPath: s.config.Path}
}

// showCommand is a command that works in the caller's shell as it is.
func (d *Daemon) showCommand(env program.Env) string {
	command := program.Quote(d.Install.Starter())
	if onPath, err := env.LookPath("starter", "/"); err == nil {
		if resolved, _ := filepath.EvalSymlinks(onPath); resolved == d.Install.Starter() {
			command = "starter"
		}
	}
	// The bare command is the one that the user's permission rules match.
	if byDefault, _ := home.Find(env.With("ROUSE_HOME", "")); byDefault != d.Home {
		command = "ROUSE_HOME=" + program.Quote(string(d.Home)) + " " + command
	}
	return command + " show"
}
