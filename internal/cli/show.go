package cli

import (
	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

func (a *app) show() *cobra.Command {
	return a.onTasks(&cobra.Command{
		Use:   "show ID",
		Short: "Print a task with its result",
		Long: `Print a task: its outcome, verdict and tail. That takes it out of the inbox. If
the session that asked is the one that reads it, its wake is cancelled too.`,
		Example: "  starter show k3f9\n  starter show k3f9 --json | jq -r .verdict.class",
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := api.Get.Call(cmd.Context(), a.worker, api.GetRequest{TaskRequest: a.about(args[0])})
			if err != nil {
				return err
			}
			return emit(a, t, a.printTask)
		},
	}, cobra.ExactArgs(1), task.Filter{})
}
