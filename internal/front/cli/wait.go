package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/front/taskflag"
	"github.com/rouse/rouse/task"
)

func (a *app) wait() *cobra.Command {
	var timeout task.Duration
	var pattern string
	command := &cobra.Command{
		Use:   "wait ID...",
		Short: "Wait for results, and exit with the job's code",
		Long: `Wait until each task's result and verdict are in, and print them. The exit code
is that of the first job that did not succeed, or whose apply failed or was cut
short. With several IDs, --json prints an array.

With --for, wait for a line of one job's output instead, also one that it printed
earlier, and print the lines around it. The job goes on. If it ends with no such
line, the exit code is the job's, or 1 if it succeeded.`,
		Example: "  starter wait k3f9\n  starter wait --timeout 5m k3f9 a81c\n  starter wait k3f9 --for 'Listening on'",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout.Std())
				defer cancel()
			}
			if cmd.Flags().Changed("for") {
				return a.waitForLine(ctx, args, pattern)
			}
			var requests []api.TaskRequest
			for _, id := range args {
				requests = append(requests, a.about(id))
			}
			return a.waitFor(ctx, requests)
		},
	}
	command.Flags().Var(taskflag.Duration(&timeout), "timeout", "stop waiting after this long; the job goes on")
	command.Flags().Var(taskflag.Pattern(&pattern), "for", "wait for a line that matches this `REGEX`, and not for the end (repeatable)")
	return a.onTasks(command, cobra.MinimumNArgs(1), task.Filter{Open: true})
}

func (a *app) waitForLine(ctx context.Context, ids []string, pattern string) error {
	if len(ids) > 1 {
		return task.Refuse(errors.New("--for waits for a line of one job: give one ID"))
	}
	stopProgress := a.showProgress(ctx, []api.TaskRequest{a.about(ids[0])})
	sighting, err := a.worker.WaitForLine(ctx, a.about(ids[0]), pattern)
	stopProgress()
	if err != nil && ctx.Err() != nil {
		a.remark("No line has matched yet. The job goes on.")
		return exitPending
	}
	if err == nil {
		err = emit(a, sighting, func(s client.Sighting) { fmt.Fprintln(a.stdout, s.Account()) })
	}
	if err != nil || sighting.Matched {
		return err
	}
	return cmp.Or(codeOfTask(sighting.Task), exitNo)
}

func (a *app) waitFor(ctx context.Context, requests []api.TaskRequest) error {
	stopProgress := a.showProgress(ctx, requests)
	tasks, err := a.worker.Wait(ctx, requests)
	stopProgress()
	// The error alone cannot tell: a worker's start has a deadline of its own, and hides this one.
	if err != nil && ctx.Err() != nil {
		a.remark("Still running. The job goes on, and its notice will come.")
		return exitPending
	}
	if err != nil {
		return err
	}
	if err := emitEach(a, tasks, len(requests), a.printTask); err != nil {
		return err
	}
	for _, t := range tasks {
		if code := codeOfTask(t); code != exitOK {
			return code
		}
	}
	return nil
}
