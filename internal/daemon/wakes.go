package daemon

import (
	"context"
	"path/filepath"
	"time"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/internal/wake"
	"github.com/rouse/rouse/task"
)

// sessionTasks is what the courier needs to know.
type sessionTasks struct{ d *Daemon }

func (s sessionTasks) SessionHas(id task.ID) bool {
	has, _ := s.d.ledger.SessionHas(id)
	return has
}

func (s sessionTasks) BeingRead(id task.ID) bool { return s.d.readers.held(id) }

func (s sessionTasks) Acknowledge(id task.ID) { s.d.sessionHas(id) }

func (s sessionTasks) Stopped(id task.ID) bool {
	t, _ := s.d.records.Get(context.Background(), id)
	return t.Interrupted != ""
}

func (s sessionTasks) Due(id task.SessionID) []task.ID {
	var due []task.ID
	for _, t := range s.d.records.open() {
		if t.Session == id && t.Settled() && t.Wake != nil && t.Wake.State == task.WakePending {
			due = append(due, t.ID)
		}
	}
	return due
}

func (s sessionTasks) Route(t task.Task) wake.Route {
	state, _ := s.d.sessions.Get(t.Session)
	route := s.d.route(s.d.setting(t.ID), state.Agent)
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

// signalTimeout bounds a signal that nobody waits for. The sweep repeats a lost one.
const signalTimeout = 10 * time.Second

// sessionHas notes that the session that asked has the result, which ends its wake.
func (d *Daemon) sessionHas(id task.ID) {
	if err := d.ledger.MarkSessionHas(id); err != nil {
		d.Logger.Warn("a read mark was not stored", "task", id, "error", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), signalTimeout)
	t, err := d.records.Get(ctx, id)
	if err != nil || t.Wake == nil || t.Wake.State == task.WakeAcknowledged || t.Wake.State == task.WakeSkipped {
		cancel()
		return
	}
	d.courier.Poke(t.Session)
	go func() {
		defer cancel()
		if err := d.tasks.Acknowledge(ctx, id); err != nil {
			d.Logger.Warn("an acknowledgement was not passed on", "task", id, "error", err)
		}
	}()
}
