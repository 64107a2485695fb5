package cli

import (
	"cmp"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/taskflag"
	"github.com/rouse/rouse/task"
)

func (a *app) stats() *cobra.Command {
	var request api.StatsRequest
	command := &cobra.Command{
		Use:   "stats",
		Short: "Show how often each verdict is given, and how often advisories are accepted",
		Long: `Count the verdicts of the tasks that are kept, by kind. If nearly all of a
kind's advisories are accepted, its envelope is wider than it needs to be.`,
		Example: "  starter stats --since 168h",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return emitReply(cmd.Context(), a, api.Stats, request, a.printStats)
		},
	}
	command.Flags().Var(taskflag.Duration(&request.Since), "since", "count only tasks started within this time")
	return command
}

func (a *app) printStats(stats task.Stats) {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KIND\tRESULTS\tAPPLICABLE\tADVISORY\tDISCARD\tACCEPTED\tDISMISSED\tWAITING")
	row := func(kind string, t task.Tally) {
		decided := t.Accepted + t.Dismissed
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%s\t%s\t%d\n", kind, t.Completions,
			share(t.Applicable, t.Completions), share(t.Advisory, t.Completions), share(t.Discard, t.Completions),
			share(t.Accepted, decided), share(t.Dismissed, decided), t.Waiting)
	}
	for _, kind := range stats.Kinds {
		if kind.Kind != "" || len(stats.Kinds) > 1 {
			row(cmp.Or(kind.Kind, "(none)"), kind.Tally)
		}
	}
	row("all", stats.Tally)
	_ = table.Flush()
}

func share(part, whole int) string {
	if whole == 0 {
		return "0"
	}
	return fmt.Sprintf("%d (%.0f%%)", part, 100*float64(part)/float64(whole))
}
