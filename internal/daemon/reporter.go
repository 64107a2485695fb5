package daemon

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/task"
)

// reporter picks a task's reporter from the config as it is at each attempt.
type reporter struct{ d *Daemon }

// Report implements rouse.Reporter.
func (r reporter) Report(ctx context.Context, t task.Task, brief string) (string, error) {
	setting := r.d.setting(t.ID)
	chosen, _, err := chooseReporter(setting, r.d.agentOf(t.ID).Agent)
	if err != nil {
		return "", task.Permanent(err)
	}
	ctx, cancel := context.WithTimeout(ctx, setting.config.Report.Timeout.Std())
	defer cancel()
	return chosen.Report(ctx, brief)
}

var defaultKeyEnv = map[agents.API]string{agents.Anthropic: "ANTHROPIC_API_KEY", agents.OpenAI: "OPENAI_API_KEY"}

// chooseReporter also says, in words, who it is.
func chooseReporter(s setting, caller agents.Name) (agents.Reporter, string, error) {
	c := s.config.Report
	switch {
	case c.Command != nil:
		return agents.CommandReporter{Argv: c.Command, Dir: s.helperDir(), Env: s.env}, "report.command", nil
	case c.API.Provider != "":
		api := agents.APIReporter{API: agents.API(c.API.Provider), BaseURL: c.API.URL, Model: c.API.Model, Env: s.env}
		// The vendor's key goes to the vendor. Another server gets only a key that is named for it.
		if c.API.KeyEnv != "" || c.API.URL == "" {
			api.Key = s.env.Get(cmp.Or(c.API.KeyEnv, defaultKeyEnv[api.API]))
		}
		return api, c.API.Model, api.Validate()
	case c.Agent != "":
		name, err := agents.ParseName(c.Agent)
		return agents.CLIReporter{Agent: name, Model: c.Model, Env: s.env}, name.Title(), err
	case caller != "":
		return agents.CLIReporter{Agent: caller, Model: c.Model, Env: s.env}, caller.Title(), nil
	}
	return nil, "", fmt.Errorf("no reporter is set: add report.command, report.agent or report.api to %s", s.config.Path)
}
