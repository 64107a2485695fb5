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
	// dir is where the job runs, and files is its directory in the home.
	dir   string
	files home.TaskDir
}

// settingOf finds the setting of each task of one host.
type settingOf func(task.ID) setting

func (d *Daemon) setting(id task.ID) setting {
	files := d.machine.Dir(id)
	request, _ := files.Request()
	s := setting{config: d.configs.LastGood(cmp.Or(request.Config, d.configPath)), env: d.Env, dir: request.Spec.Dir, files: files}
	if caller, err := files.Caller(); err == nil {
		s.env = caller.Env
	}
	return s
}

// sharedSetting is for a task of a shared queue, which has no caller on this machine.
func (d *Daemon) sharedSetting(id task.ID) setting {
	request, _ := d.shared.Dir(id).Request()
	return setting{config: d.ownConfig(), env: d.Env, dir: request.Spec.Dir, files: d.shared.Dir(id)}
}

// helperEnv is the environment of a program from the config. It must not pass
// for a part of the caller's session.
func (s setting) helperEnv() program.Env { return agents.Scrub(s.env) }

// helperDir is where a notifier or reporter runs: not in the task's directory,
// whose files the job controls.
func (s setting) helperDir() string { return program.ExistingDir(filepath.Dir(s.config.Path)) }

// agent returns the agent that dispatched the task.
func (s setting) agent() agents.Caller {
	agent, _ := home.Read[agents.Caller](s.files, home.AgentFile)
	return agent
}

func (d *Daemon) configOf(id task.ID) config.Config {
	request, _ := d.machine.Dir(id).Request()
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
