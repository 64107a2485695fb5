package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/front/taskflag"
	"github.com/rouse/rouse/task"
)

func (a *app) run() *cobra.Command {
	var ask client.Ask
	var after *[]string
	var stdin inputChoice
	command := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Start a job, and return at once",
		Long: `Start a job, print its ID, and say who will be told when it ends.

The job gets this directory, environment, umask, limits and priority, and this
stdin unless that is a terminal. It outlives this shell. A CMD is a shell line,
run in the job's directory with its environment.`,
		Example: `  starter run --why "do the tests pass?" -- go test ./...
  starter run --shell --timeout 20m --output build.log -- 'make build | tee build.log'
  starter run --kind experiment --report -- python train.py
  starter run --session s1 --depends doc --apply 'cp "$ROUSE_RESULT" summary.md' -- ./summarise`,
		Args: needs(cobra.MinimumNArgs(1), "there is no command to run: give one after --"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ask.Spec.Argv, ask.Agent = args, a.agent()
			for _, id := range *after {
				ask.Spec.After = append(ask.Spec.After, task.ID(id))
			}
			err := checkDescriptors(a.args)
			if err == nil {
				ask.Input, ask.Stream, err = a.input(stdin)
			}
			if err != nil {
				return err
			}
			dispatched, err := a.dispatch(cmd.Context(), ask)
			if err != nil {
				return err
			}
			if dispatched.Existing && ask.Spec.ID != "" {
				a.remark("Task %s was started before, and is not started again.", dispatched.ID)
				if ask.Stream != nil {
					a.remark("Nothing was read from stdin, so it was not compared with that task's input.")
				}
			}
			return a.started(cmd.Context(), dispatched, ask.Waiting)
		},
	}
	// What follows the command's name is the command's own.
	command.Flags().SetInterspersed(false)
	after = taskflag.Run(command.Flags(), &ask)
	command.Flags().StringVar((*string)(&ask.Spec.Owner), "owner", "", "the `user` of your product whose task it is")
	stdin.addFlags(command)
	return command
}

// started prints a new task's ID and who will be told, or waits for it.
func (a *app) started(ctx context.Context, d api.Dispatched, wait bool) error {
	for _, remark := range d.Remarks {
		a.remark("%s", remark)
	}
	if wait {
		a.remark("Started %s. It goes on if this wait is interrupted.", d.ID)
		return a.waitFor(ctx, []api.TaskRequest{{ID: string(d.ID), Reader: d.Session}})
	}
	if err := emit(a, d, func(d api.Dispatched) { fmt.Fprintln(a.stdout, d.ID) }); err != nil {
		return err
	}
	for _, told := range d.Told {
		a.remark("%s", told)
	}
	return nil
}

func (a *app) rerun() *cobra.Command {
	var ask client.Ask
	var stdin inputChoice
	command := &cobra.Command{
		Use:   "rerun ID",
		Short: "Run a task again, as a new one",
		Long: `Run a task's command again, with the same directory, input, contract and delivery.
The new task has a new ID, a fresh baseline, and this shell's environment.

Input that came through a pipe was not kept. To run such a task again, pipe it
again and add --stdin, or add --no-stdin if the job needs none.`,
		Example: "  starter rerun k3f9 --wait",
		RunE: func(cmd *cobra.Command, args []string) error {
			ask.Spec.Session, ask.Agent = task.SessionID(a.session), a.agent()
			id, err := a.wholeID(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if ask.NewInput = stdin.take || stdin.leave; ask.NewInput {
				if ask.Input, _, err = a.input(stdin); err != nil {
					return err
				}
			}
			dispatched, err := a.worker.Rerun(cmd.Context(), id, ask)
			if err != nil {
				return err
			}
			return a.started(cmd.Context(), dispatched, ask.Waiting)
		},
	}
	command.Flags().BoolVar(&ask.Waiting, "wait", false, "wait for the result, and exit with the job's code")
	stdin.addFlags(command)
	return a.onTasks(command, cobra.ExactArgs(1), task.Filter{})
}
