package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/front/taskflag"
	"github.com/rouse/rouse/internal/machine/ci"
)

func (a *app) ci() *cobra.Command {
	var ask client.Ask
	command := &cobra.Command{
		Use:   "ci [flags] [BRANCH]",
		Short: "Be told how the CI of your last push ends",
		Long: `Start a job that waits for the CI of the commit that was last pushed, on GitHub,
through gh. Its output names each failed job with its cause. A newer push of the
branch ends the wait, and discards the result.

The job exits 0 if CI passed, 1 if it failed, 2 if there is no result, as when a
run was cancelled or needs approval, and 3 after a newer push.`,
		Example: "  git push && starter ci\n  starter ci --wait origin/main",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ask.Agent = a.agent()
			remarks, err := ci.Prepare(cmd.Context(), &ask.Spec, a.env, a.worker.Install.Starter(), strings.Join(args, ""))
			if err != nil {
				return err
			}
			dispatched, err := a.worker.Dispatch(cmd.Context(), ask)
			if err != nil {
				return err
			}
			dispatched.Remarks = append(remarks, dispatched.Remarks...)
			return a.started(cmd.Context(), dispatched, ask.Waiting)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&ask.Spec.Title, "title", "", "a short `name` for the job (default: the commit and its branch)")
	flags.StringVar(&ask.Spec.Why, "why", "", "the `question` that the job answers")
	flags.StringVar(&ask.Spec.Dir, "dir", "", "use the clone in this `directory`")
	flags.Var(taskflag.Duration(&ask.Spec.Timeout), "timeout", "stop waiting after this long (default "+ci.DefaultTimeout.String()+")")
	flags.BoolVar(&ask.Waiting, "wait", false, "wait for the result, and exit with the job's code")
	taskflag.Delivery(flags, &ask)
	return command
}
