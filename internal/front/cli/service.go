package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
)

var (
	// serviceCommands go to the service that ROUSE_URL names.
	serviceCommands = []string{"run", "wait", "show", "list", "cancel", "inbox", "accept", "dismiss", "session"}
	// homeCommands are about tasks too, and a service does not do them. To answer for this machine's would mislead.
	homeCommands = []string{"ci", "checks", "logs", "rerun", "redeliver", "adopt", "ui", "stats"}
)

// useService points a command about tasks at the service, if the environment names one.
func (a *app) useService(command *cobra.Command) (err error) {
	for command.HasParent() && command.Parent().HasParent() {
		command = command.Parent()
	}
	switch {
	case slices.Contains(serviceCommands, command.Name()):
		a.worker.Service, err = client.FindService(a.env)
	case slices.Contains(homeCommands, command.Name()) && a.env.Get("ROUSE_URL") != "":
		err = client.ErrNotOnService
	}
	return err
}

func (a *app) dispatch(ctx context.Context, ask client.Ask) (api.Dispatched, error) {
	if a.worker.Service == nil {
		return a.worker.Dispatch(ctx, ask)
	}
	ask.Spec.Session = a.worker.Session(ask.Spec.Session, ask.Agent)
	return a.worker.Service.Run(ctx, ask)
}
