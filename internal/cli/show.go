package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/tail"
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

// defaultListed keeps `list` as quick with a long history as with none.
const defaultListed = 100

func (a *app) list() *cobra.Command {
	var filter task.Filter
	var all bool
	command := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List tasks, newest first",
		Example: "  starter list --state running\n  starter list --outcome failed --since 24h",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A script that reads JSON must not take a part of the list for the whole.
			if all || (a.json && !cmd.Flags().Changed("limit")) {
				filter.Limit = 0
			}
			tasks, err := api.List.Call(cmd.Context(), a.worker, filter)
			if err != nil {
				return err
			}
			return emit(a, tasks, func(tasks []task.Task) {
				if len(tasks) == 0 {
					a.remark("No tasks.")
					return
				}
				if a.printTable(tasks); len(tasks) == filter.Limit {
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
	flags.Var(duration(&filter.Since), "since", "only tasks started within this time")
	flags.IntVarP(&filter.Limit, "limit", "n", defaultListed, "at most this many; with --json there is no limit unless you give one")
	flags.BoolVar(&all, "all", false, "no limit")
	return command
}

func (a *app) inbox() *cobra.Command {
	filter := task.Filter{Inbox: true}
	var readAll bool
	command := &cobra.Command{
		Use:   "inbox",
		Short: "List unread results, and those that wait for a decision",
		Long: `List the results that nobody has read, and those that wait for accept or
dismiss. Listing leaves them unread; show, wait and dismiss take one out.`,
		Example: "  starter inbox\n  starter inbox --clear",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if readAll {
				if _, err := api.ReadAll.Call(cmd.Context(), a.worker, api.None{}); err != nil {
					return err
				}
			}
			if !a.json {
				filter.Limit = defaultListed
			}
			tasks, err := api.List.Call(cmd.Context(), a.worker, filter)
			if err != nil {
				return err
			}
			return emit(a, tasks, a.printInbox)
		},
	}
	command.Flags().StringVar((*string)(&filter.Session), "session", "", "only this `session`'s results")
	command.Flags().BoolVar(&readAll, "clear", false, "mark every result as read; those that wait for a decision stay")
	command.MarkFlagsMutuallyExclusive("session", "clear")
	return command
}

// glimpseBytes is how much of each tail the inbox shows.
const glimpseBytes = 240

func (a *app) printInbox(tasks []task.Task) {
	if len(tasks) == 0 {
		a.remark("The inbox is empty.")
	}
	for _, t := range tasks {
		fmt.Fprintf(a.stdout, "%s  %s ago  %s\n", t.ID, age(t.CreatedAt), a.paint(t, t.Headline()))
		for _, line := range append(t.Status(), t.Undelivered()...) {
			fmt.Fprintln(a.stdout, "  "+line)
		}
		fmt.Fprintln(a.stdout, "  │ "+strings.ReplaceAll(tail.End(t.TailOrNone(), glimpseBytes), "\n", "\n  │ "))
	}
	if len(tasks) == defaultListed {
		a.remark("These are the newest %d. --json lists every one; --clear marks all as read.", defaultListed)
	}
}
