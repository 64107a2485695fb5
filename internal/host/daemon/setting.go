package daemon

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// setting is what a task's helpers run with. It is its caller's, whoever
// happened to start the worker.
type setting struct {
	config config.Config
	// env is the caller's whole environment, or the worker's once that is deleted.
	env program.Env
	dir string
}

func (d *Daemon) setting(id task.ID) setting {
	s := setting{env: d.Env}
	var request home.Request
	if dir := d.Home.Task(id); id.Validate() == nil {
		request, _ = dir.Request()
		if caller, err := dir.Caller(); err == nil {
			s.env = caller.Env
		}
	}
	s.config, s.dir = d.configs.LastGood(cmp.Or(request.Config, d.configPath)), request.Spec.Dir
	return s
}

// helperEnv is the environment of a program from the config. It must not pass
// for a part of the caller's session.
func (s setting) helperEnv() program.Env { return agents.Scrub(s.env) }

// helperDir is where a notifier or reporter runs: not in the task's directory,
// whose files the job controls.
func (s setting) helperDir() string { return program.ExistingDir(filepath.Dir(s.config.Path)) }

// agentOf returns the agent that dispatched a task.
func (d *Daemon) agentOf(id task.ID) agents.Caller {
	agent, _ := home.Read[agents.Caller](d.Home.Task(id), home.AgentFile)
	return agent
}

func (d *Daemon) configOf(id task.ID) config.Config {
	request, _ := d.Home.Task(id).Request()
	return d.configs.LastGood(cmp.Or(request.Config, d.configPath))
}

func (d *Daemon) secrets(id task.ID) []string {
	return slices.Concat(d.machine.Secrets(id), d.configOf(id).Secrets())
}

// checkConfig checks the values that only a channel or an agent can judge.
func checkConfig(settings config.Config) error {
	for _, channel := range settings.Notify {
		if err := open(channel, setting{}).Check(); err != nil {
			return fmt.Errorf("channel %s: %w", channel.Name, err)
		}
	}
	if _, err := agents.ParseName(settings.Report.Agent); err != nil && settings.Report.Agent != "" {
		return fmt.Errorf("report: %w", err)
	}
	return nil
}
