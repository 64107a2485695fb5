// Package doctor proves the path from a job to its readers, and names the fix for what is broken.
package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/setup"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/front/follow"
	"github.com/rouse/rouse/internal/machine/home"
)

// Status says how a check went.
type Status string

// The statuses. A Note is worth knowing, and no fault.
const (
	OK    Status = "ok"
	Note  Status = "note"
	Fault Status = "fault"
)

// Check is one finding.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Fix is set for every fault.
	Fix string `json:"fix,omitempty"`
}

// Exam says what to check.
type Exam struct {
	Worker client.Client
	// Caller is the agent that runs the doctor, if one does.
	Caller agents.Caller
	// Agents is all the installed ones if empty.
	Agents []agents.Name
	// Report checks the reporter too.
	Report bool

	// found takes each finding, and config is the path of the config file. Run sets them.
	found  func(Check)
	config string
}

// Run passes on each finding as it is made.
func (e Exam) Run(ctx context.Context, found func(Check)) {
	if len(e.Agents) == 0 {
		e.Agents = setup.Installed(e.Worker.Env)
	}
	e.found = func(check Check) {
		if ctx.Err() == nil {
			found(check)
		}
	}
	e.config, _ = home.FindConfig(e.Worker.Env)
	if e.worker(ctx) {
		e.tasks(ctx)
	}
	e.agents()
}

func (e Exam) ok(name, detail string)         { e.found(Check{name, OK, detail, ""}) }
func (e Exam) note(name, detail, fix string)  { e.found(Check{name, Note, detail, fix}) }
func (e Exam) fault(name, detail, fix string) { e.found(Check{name, Fault, detail, fix}) }

func (e Exam) seeLog() string {
	return fmt.Sprintf("See %s. `starter daemon stop` makes the next command start a fresh worker.", e.Worker.Home.Path(home.WorkerLog))
}

func (e Exam) worker(ctx context.Context) bool {
	status, err := api.Status.Call(ctx, e.Worker, api.None{})
	if err != nil {
		e.fault("worker", err.Error(), "Mend that, then run `starter daemon start`.")
		return false
	}
	e.ok("worker", fmt.Sprintf("running in %s, pid %d, Temporal %s", status.Home, status.PID, status.Temporal))
	return true
}

func (e Exam) agents() {
	if len(e.Agents) == 0 {
		e.note("agents", "none was found", "Any other agent is woken through wake.command or wake.webhook in "+e.config+".")
	}
	for _, name := range e.Agents {
		e.agent(name)
	}
	if e.Caller.Agent == "" {
		return
	}
	if route := e.Caller.Route(e.Worker.Env); route.Live {
		e.ok("this session", route.Text)
	} else {
		e.note("this session", route.Text, "")
	}
}

func (e Exam) agent(name agents.Name) {
	// A directory that is gone has no settings.
	dir, _ := os.Getwd()
	faults, err := setup.Check(setup.Options{Env: e.Worker.Env, Starter: e.Worker.Install.Lasting(e.Worker.Env).Starter(), Agents: []agents.Name{name}, Dir: dir})
	if problem := follow.Problem(e.Worker); name == agents.Claude && problem != "" {
		faults = append(faults, setup.Fault{Agent: name, Problem: problem, Fix: follow.Remedy})
	}
	switch {
	case err != nil:
		e.fault(string(name), err.Error(), "Mend that, then run `starter setup`.")
	case len(faults) == 0:
		e.ok(string(name), name.Title()+" is set up")
	}
	// Faults that one step mends are told together.
	for len(faults) > 0 {
		fix := faults[0].Fix
		var problems []string
		faults = slices.DeleteFunc(faults, func(f setup.Fault) bool {
			if f.Fix == fix {
				problems = append(problems, f.Problem)
			}
			return f.Fix == fix
		})
		e.fault(string(name), strings.Join(problems, "\n"), fix)
	}
}
