package daemon

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// Report implements rouse.Reporter. It picks a task's reporter from the config as it is at each attempt.
func (of settingOf) Report(ctx context.Context, t task.Task, brief string) (string, error) {
	setting := of(t.ID)
	chosen, _, err := chooseReporter(setting, setting.agent().Agent)
	if err != nil {
		return "", task.Permanent(err)
	}
	ctx, cancel := context.WithTimeout(ctx, setting.config.Report.Timeout.Std())
	defer cancel()
	return chosen.Report(ctx, brief)
}

// chooseReporter also says, in words, who it is.
func chooseReporter(s setting, caller agents.Name) (agents.Reporter, string, error) {
	c := s.config.Report
	switch {
	case c.Command != nil:
		return agents.CommandReporter{Argv: c.Command, Dir: s.helperDir(), Env: s.env}, "report.command", nil
	case c.API.Provider != "":
		api, err := apiReporter(c.API, s.env)
		return api, c.API.Model, err
	case c.Agent != "":
		name, err := agents.ParseName(c.Agent)
		return agents.CLIReporter{Agent: name, Model: c.Model, Env: s.env}, name.Title(), err
	case caller != "":
		return agents.CLIReporter{Agent: caller, Model: c.Model, Env: s.env}, caller.Title(), nil
	}
	return nil, "", fmt.Errorf("no reporter is set: add report.command, report.agent or report.api to %s", s.config.Path)
}

// apiReporter sends the vendor's key only to the vendor. Another server gets only a key that is named for it.
func apiReporter(c config.API, env program.Env) (agents.APIReporter, error) {
	api := agents.APIReporter{API: agents.API(c.Provider), BaseURL: c.URL, Model: c.Model, Env: env}
	if c.URL == "" {
		var usual string
		api.BaseURL, usual = api.API.Vendor()
		c.KeyEnv = cmp.Or(c.KeyEnv, usual)
	}
	if c.KeyEnv != "" {
		if api.Key = env.Get(c.KeyEnv); api.Key == "" {
			return api, fmt.Errorf("%s is not set where the job was started: set it, or name another variable in report.api.key_env", c.KeyEnv)
		}
	}
	return api, api.Validate()
}
