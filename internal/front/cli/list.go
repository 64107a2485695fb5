package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/taskflag"
	"github.com/rouse/rouse/task"
)

// defaultListed keeps `list` as quick with a long history as with none.
const defaultListed = 100

func (a *app) list() *cobra.Command {
	var filter task.Filter
	var all bool
	command := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List tasks, newest first",
		Example: "  starter list --state running\n  starter list --outcome failed --since 1d --dir .",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A script that reads JSON must not take a part of the list for the whole.
			if all || (a.json && !cmd.Flags().Changed("limit")) {
				filter.Limit = 0
			}
			if filter.Dir != "" {
				var err error
				if filter.Dir, err = filepath.Abs(filter.Dir); err != nil {
					return task.Refuse(fmt.Errorf("the current directory is gone (%w): give --dir a whole path", err))
				}
			}
			return emitReply(cmd.Context(), a, api.List, filter, func(tasks []task.Task) {
				if len(tasks) == 0 {
					a.remark("No tasks.")
					return
				}
				a.printTable(tasks)
				if len(tasks) == filter.Limit {
					a.remark("These are the newest %d. --all lists every one.", filter.Limit)
				}
			})
		},
	}
	flags := command.Flags()
	flags.StringVar((*string)(&filter.State), "state", "", "only tasks in this `state`: queued, running, delivering or done")
	flags.StringVar((*string)(&filter.Outcome), "outcome", "", "only jobs with this `outcome`, such as failed or timed_out")
	flags.StringVar((*string)(&filter.Verdict), "verdict", "", "only results of this `class`: applicable, advisory or discard")
	flags.StringVar((*string)(&filter.Session), "session", "", "only this `session`'s tasks")
	flags.StringVar(&filter.Dir, "dir", "", "only tasks that run in this `directory`, or below it")
	flags.StringVar((*string)(&filter.Owner), "owner", "", "only this `user`'s tasks")
	flags.Var(taskflag.Duration(&filter.Since), "since", "only tasks started within this time")
	flags.IntVarP(&filter.Limit, "limit", "n", defaultListed, "at most this many; with --json there is no limit unless you give one")
	flags.BoolVar(&all, "all", false, "no limit")
	return command
}

func (a *app) printTable(tasks []task.Task) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tAGE\tSTATE\tOUTCOME\tVERDICT\tDURATION\tPROJECT\tTITLE")
	for _, t := range tasks {
		outcome, verdict, ran := "-", "-", "-"
		if t.Outcome != nil {
			outcome = t.Outcome.Brief()
		}
		if t.Outcome != nil && t.Outcome.Elapsed() > 0 {
			ran = t.Outcome.Elapsed().String()
		}
		if t.Verdict != nil {
			verdict = t.VerdictLabel()
		}
		if t.Verdict != nil && !t.ApplyIsOver() {
			// A row is history. `show` checks the verdict again.
			verdict += " " + age(t.VerdictTime()) + " ago"
		}
		if t.AwaitsDecision() {
			verdict += ", waiting"
		} else if t.Apply != nil && t.Apply.State == task.ApplyApplied {
			verdict += ", applied"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", t.ID, age(t.CreatedAt), t.State, outcome, verdict, ran, cmp.Or(t.ProjectName(), "-"), t.Title)
	}
	_ = table.Flush()
	// Colour comes after the layout, which would count its codes as letters.
	lines := strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
	for i, t := range tasks {
		lines[i+1] = a.paint(t, lines[i+1])
	}
	fmt.Fprintln(a.stdout, strings.Join(lines, "\n"))
}
