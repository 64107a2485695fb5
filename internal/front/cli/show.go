package cli

import (
	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/task"
)

func (a *app) show() *cobra.Command {
	return a.onTasks(&cobra.Command{
		Use:   "show ID",
		Short: "Print a task with its result",
		Long: `Print a task: its outcome, verdict and tail. That takes it out of the inbox. If
the session that asked is the one that reads it, its wake is cancelled too.

For a job that is running, print its output so far, and how long the same command
took last time in the same directory.`,
		Example: "  starter show k3f9\n  starter show k3f9 --json | jq -r .verdict.class",
		RunE: func(cmd *cobra.Command, args []string) error {
			shown, err := a.worker.Show(cmd.Context(), a.about(args[0]))
			if err != nil {
				return err
			}
			return emit(a, shown, func(s client.Shown) { a.printAccount(s.Task, s.Account()) })
		},
	}, cobra.ExactArgs(1), task.Filter{})
}
