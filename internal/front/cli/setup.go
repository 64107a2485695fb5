package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/setup"
	"github.com/rouse/rouse/internal/machine/install"
	"github.com/rouse/rouse/task"
)

// setUp is what setup did, or with DryRun would do.
type setUp struct {
	Agents []agents.Name `json:"agents"`
	DryRun bool          `json:"dry_run"`
	setup.Plan
}

func (a *app) setup() *cobra.Command {
	var dryRun, remove, service bool
	command := &cobra.Command{
		Use:   "setup [AGENT...]",
		Short: "Add Rouse to your agents",
		Long: `Add hooks, the MCP server and a short skill to each agent named, or to all that
are installed: ` + strings.Join(agentNames(), ", ") + `. Your other settings stay
as they are, and a second run changes nothing.

--remove takes out what you name: agents, --service, or with neither everything.
It exits 1 if a file could not be changed.`,
		Example:   "  starter setup --dry-run\n  starter setup claude codex --service\n  starter setup --remove",
		ValidArgs: agentNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := a.setupOptions(args, remove, service)
			if err != nil {
				return err
			}
			plan, err := setup.NewPlan(options)
			if err != nil {
				return task.Refuse(err)
			}
			if !dryRun {
				plan = plan.Apply()
				if err := a.followCopy(cmd.Context(), plan); err != nil {
					return err
				}
			}
			if err := emit(a, setUp{Agents: options.Agents, DryRun: dryRun, Plan: plan}, a.printSetUp); err != nil {
				return err
			}
			if !remove {
				a.suggestAfterSetup(options)
			}
			if len(plan.Refused) > 0 {
				return exitNo
			}
			return nil
		},
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "say what would change, and change nothing")
	command.Flags().BoolVar(&remove, "remove", false, "take out what setup added")
	command.Flags().BoolVar(&service, "service", false, "add a user service that runs the worker from login")
	return command
}

// followCopy restarts a running worker once the copy of the programs has come or gone, since it starts jobs from there.
func (a *app) followCopy(ctx context.Context, plan setup.Plan) error {
	if !slices.ContainsFunc(plan.Changes, func(c setup.Change) bool { return c.Path == string(install.Copy(a.env)) }) {
		return nil
	}
	last, err := a.worker.StopWorker(ctx)
	if err != nil || last.Jobs+last.Delivering == 0 || a.worker.Install.Build() == "" {
		return err
	}
	return a.worker.EnsureWorker(ctx)
}

func (a *app) setupOptions(args []string, remove, service bool) (setup.Options, error) {
	named, err := parseAgents(args)
	lasting := a.worker.Install.Lasting(a.env)
	options := setup.Options{Env: a.env, Starter: lasting.Starter(), Package: a.worker.Install, Agents: named, Remove: remove}
	// A directory that is gone has no settings.
	options.Dir, _ = os.Getwd()
	switch {
	case err != nil:
		return options, err
	case len(named) > 0:
	case !remove:
		options.Agents = setup.Installed(a.env)
	case !service:
		options.Agents, service = agents.Names(), true
	}
	if service {
		env, err := a.worker.WorkerEnv()
		if err != nil {
			return options, err
		}
		options.Service = &setup.Service{OS: runtime.GOOS, Worker: lasting.Worker(), Env: slices.Sorted(slices.Values(env))}
	}
	return options, nil
}

func agentNames() []string {
	var names []string
	for _, name := range agents.Names() {
		names = append(names, string(name))
	}
	return names
}

func parseAgents(args []string) ([]agents.Name, error) {
	names := []agents.Name{}
	for _, arg := range args {
		name, err := agents.ParseName(arg)
		if err != nil {
			return nil, task.Refuse(err)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

func (a *app) printSetUp(s setUp) {
	for _, change := range s.Changes {
		fmt.Fprintf(a.stdout, "%-8s  %s: %s\n", cmp.Or(string(change.Agent), "rouse"), change.Text, change.Path)
	}
	for _, fault := range s.Refused {
		fmt.Fprintf(a.stdout, "%-8s  FAILED: %s\n          %s\n", cmp.Or(string(fault.Agent), "rouse"), fault.Problem, a.named(fault.Fix))
	}
	switch {
	case len(s.Changes)+len(s.Refused) == 0:
		fmt.Fprintln(a.stdout, "Nothing to change.")
	case s.DryRun:
		fmt.Fprintln(a.stdout, "This was a dry run: nothing was changed.")
	}
	if len(s.Manual) > 0 {
		fmt.Fprintln(a.stdout, "\nTo know or do:\n- "+a.named(strings.Join(s.Manual, "\n- ")))
	}
}

func (a *app) suggestAfterSetup(options setup.Options) {
	if len(options.Agents) == 0 {
		a.remark("No agent was found. Name one (%s), or set wake.command in the config for any other.", strings.Join(agentNames(), ", "))
	}
	if options.Service == nil && !setup.HasService(a.env, runtime.GOOS) {
		a.remark("`starter setup --service` adds a user service, so that a job lost to a reboot is reported at login.")
	}
	a.remark("`starter doctor` checks the whole path.")
}
