package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/task"
)

func (a *app) ui() *cobra.Command {
	var noOpen bool
	command := &cobra.Command{
		Use:   "ui [ID]",
		Short: "Open the inbox page, and print its address and the Temporal Web UI's",
		Long: `Print the address of the inbox page, then that of the Temporal Web UI. With an
ID, both lead to that task. The first is opened if this is a terminal on a
desktop. The addresses hold a token, and go on working after the worker restarts.`,
		Example: "  starter ui\n  starter ui k3f9 --no-open",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var about api.UIRequest
			if len(args) > 0 {
				if about.ID, err = a.wholeID(cmd.Context(), args[0]); err != nil {
					return err
				}
			}
			pages, err := api.UI.Call(cmd.Context(), a.worker, about)
			if err != nil {
				return err
			}
			if _, atTerminal := a.terminal(a.stdout); atTerminal && !noOpen && !a.json {
				a.openInBrowser(cmd.Context(), pages.Inbox)
			}
			return emit(a, pages, func(pages api.UIReply) { fmt.Fprintf(a.stdout, "%s\n%s\n", pages.Inbox, pages.Temporal) })
		},
	}
	command.Flags().BoolVar(&noOpen, "no-open", false, "only print the addresses")
	return a.onTasks(command, cobra.MaximumNArgs(1), task.Filter{})
}

// openInBrowser hands the browser an address that works once, since every user can
// read its arguments. A file would not do: Ubuntu's snap browsers cannot open one in the home.
func (a *app) openInBrowser(ctx context.Context, address string) {
	opener := "open"
	if runtime.GOOS != "darwin" {
		if opener = "xdg-open"; a.env.Get("DISPLAY")+a.env.Get("WAYLAND_DISPLAY") == "" {
			return
		}
	}
	ticket, err := request.Do(ctx, request.Request{Method: http.MethodPost, URL: address, Header: http.Header{home.PageTicketHeader: {"1"}}})
	if err = cmp.Or(err, ticket.Failure()); err == nil {
		err = exec.Command(opener, string(ticket.Body)).Start()
	}
	if err != nil {
		a.remark("The browser could not be opened: %v", err)
	}
}
