package cli

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

func (a *app) checks() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "checks",
		Short: "Show the last result of each test, lint, build and CI wait here",
		Long: `Show the last result of each check in this work tree, by branch, and whether it
is current. It runs no check, and leaves the results unread.`,
		Example: "  starter checks\n  starter checks --all",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var request api.ChecksRequest
			if !all {
				if request.Dir, err = os.Getwd(); err != nil {
					return task.Refuse(fmt.Errorf("the current directory is gone (%w): go to another, or add --all", err))
				}
			}
			tasks, err := api.Checks.Call(cmd.Context(), a.worker, request)
			if err != nil {
				return err
			}
			switch {
			case len(tasks) == api.MaxChecks:
				a.remark("These are the %d checks that ran most recently.", api.MaxChecks)
			case len(tasks) == 0 && !a.json:
				a.remark("No check has a result here. Start one, as in `starter run -- make test`. --all shows every work tree.")
			}
			return emit(a, tasks, a.printChecks)
		},
	}
	command.Flags().BoolVar(&all, "all", false, "show every work tree")
	return command
}

func (a *app) printChecks(tasks []task.Task) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, t := range tasks {
		freshness, _ := t.Freshness()
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s ago\t%s\n", t.ID, t.CheckResult(), freshness, age(t.CreatedAt), t.CheckTitle())
	}
	_ = table.Flush()
	rows := strings.Split(text.String(), "\n")
	for i, t := range tasks {
		if i == 0 || *t.Checkout != *tasks[i-1].Checkout {
			fmt.Fprintln(a.stdout, t.Checkout)
		}
		fmt.Fprintln(a.stdout, a.paint(t, rows[i]))
		if t.Outcome.Cause != "" {
			fmt.Fprintln(a.stdout, "    │ "+t.Outcome.Cause)
		}
		if _, why := t.Freshness(); why != "" {
			fmt.Fprintln(a.stdout, "    "+why)
		}
	}
}
