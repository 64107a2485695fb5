package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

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
				if err := a.clearInbox(cmd.Context(), filter.Owner); err != nil {
					return err
				}
			}
			if !a.json {
				filter.Limit = defaultListed
			}
			return emitReply(cmd.Context(), a, api.List, filter, a.printInbox)
		},
	}
	command.Flags().StringVar((*string)(&filter.Session), "session", "", "only this `session`'s results")
	command.Flags().StringVar((*string)(&filter.Owner), "owner", "", "only this `user`'s results")
	command.Flags().BoolVar(&readAll, "clear", false, "mark every result as read; those that wait for a decision stay")
	command.MarkFlagsMutuallyExclusive("session", "clear")
	return command
}

func (a *app) clearInbox(ctx context.Context, owner task.Owner) (err error) {
	switch {
	case owner != "":
		_, err = api.ReadOwned.Call(ctx, a.worker, api.OwnerRequest{Owner: owner})
	case a.worker.Service != nil:
		err = task.Refuse(errors.New("on a service, --clear would empty every user's inbox: add --owner"))
	default:
		_, err = api.ReadAll.Call(ctx, a.worker, api.None{})
	}
	return err
}

// glimpseBytes is how much of each tail the inbox shows.
const glimpseBytes = 240

func (a *app) printInbox(tasks []task.Task) {
	if len(tasks) == 0 {
		a.remark("The inbox is empty.")
	}
	for _, t := range tasks {
		fmt.Fprintf(a.stdout, "%s  %s ago  %s  %s\n", t.ID, age(t.CreatedAt), cmp.Or(t.ProjectName(), "-"), a.paint(t, t.Headline()))
		for _, line := range append(t.Status(), t.Undelivered()...) {
			fmt.Fprintln(a.stdout, "  "+a.namedAbout(t.ID, line))
		}
		fmt.Fprintln(a.stdout, "  │ "+strings.ReplaceAll(terminal.End(t.TailOrNone(), glimpseBytes), "\n", "\n  │ "))
	}
	if len(tasks) == defaultListed {
		a.remark("These are the newest %d. --json lists every one; --clear marks all as read.", defaultListed)
	}
}
