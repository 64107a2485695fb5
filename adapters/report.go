package adapters

import (
	"context"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/task"
)

// ReportCommand returns a reporter that runs a program with the brief on stdin.
// What it prints is the report.
func ReportCommand(c Command) (rouse.Reporter, error) {
	return reporter{agents.CommandReporter{Argv: c.Argv, Dir: c.Dir, Env: c.Env}, c.timeout(reportTimeout)}, c.check()
}

// Agent is a coding agent's CLI.
type Agent struct {
	// Name is claude, codex, gemini, opencode or openclaw.
	Name string
	// Model is the agent's own default if empty.
	Model string
	// Env is its whole environment. It needs PATH, HOME and the agent's login.
	Env []string
}

// ReportAgent returns a reporter that runs an agent's CLI once, with no tools.
func ReportAgent(a Agent) (rouse.Reporter, error) {
	name, err := agents.ParseName(a.Name)
	return reporter{agents.CLIReporter{Agent: name, Model: a.Model, Env: a.Env}, reportTimeout}, err
}

// Format names a model API's wire format.
type Format string

// The formats. Most local model servers speak OpenAI's.
const (
	Anthropic = Format(agents.Anthropic)
	OpenAI    = Format(agents.OpenAI)
)

// API is a model's HTTP API.
type API struct {
	Format Format
	// URL is the base URL, with /v1 for OpenAI's format. Default: the vendor's.
	URL   string
	Model string
	// Key may be empty for a local server.
	Key string
	// Env gives the proxy, if any, as in HTTPS_PROXY=….
	Env []string
}

// ReportAPI returns a reporter that calls a model directly.
func ReportAPI(a API) (rouse.Reporter, error) {
	api := agents.APIReporter{API: agents.API(a.Format), BaseURL: a.URL, Model: a.Model, Key: a.Key, Env: a.Env}
	if a.URL == "" {
		api.BaseURL, _ = api.API.Vendor()
	}
	return reporter{api, reportTimeout}, api.Validate()
}

type reporter struct {
	model   agents.Reporter
	timeout time.Duration
}

func (r reporter) Report(ctx context.Context, _ task.Task, brief string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	return r.model.Report(ctx, brief)
}
