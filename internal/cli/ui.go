package cli

import (
	"fmt"
	"html"
	"os"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/task"
)

func (a *app) ui() *cobra.Command {
	var noOpen bool
	command := &cobra.Command{
		Use:   "ui [ID]",
		Short: "Open the inbox page, and print its address and the Temporal Web UI's",
		Long: `Print the address of the inbox page, then that of the Temporal Web UI. With an
ID, both lead to that task. The first is opened if this is a terminal on a
desktop. The addresses hold a token, and work until the worker stops.`,
		Example: "  starter ui\n  starter ui k3f9 --no-open",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var request api.UIRequest
			if len(args) > 0 {
				if request.ID, err = a.whole(cmd.Context(), args[0]); err != nil {
					return err
				}
			}
			pages, err := api.UI.Call(cmd.Context(), a.worker, request)
			if err != nil {
				return err
			}
			if _, atTerminal := a.terminal(a.stdout); atTerminal && !noOpen && !a.json {
				a.openInBrowser(pages.Inbox)
			}
			return emit(a, pages, func(pages api.UIReply) { fmt.Fprintf(a.stdout, "%s\n%s\n", pages.Inbox, pages.Temporal) })
		},
	}
	command.Flags().BoolVar(&noOpen, "no-open", false, "only print the addresses")
	return a.onTasks(command, cobra.MaximumNArgs(1), task.Filter{})
}

// openInBrowser hands the browser an owner-only file that leads to the address.
// In the browser's arguments, every user could read the token.
func (a *app) openInBrowser(address string) {
	opener := "open"
	if runtime.GOOS != "darwin" {
		if opener = "xdg-open"; a.env.Get("DISPLAY")+a.env.Get("WAYLAND_DISPLAY") == "" {
			return
		}
	}
	page := a.worker.Home.Path("open.html")
	err := os.WriteFile(page, fmt.Appendf(nil, `<meta http-equiv="refresh" content="0;url=%s">`, html.EscapeString(address)), home.FileMode)
	if err == nil {
		err = exec.Command(opener, page).Start()
	}
	if err != nil {
		a.remark("The browser could not be opened: %v", err)
	}
}
