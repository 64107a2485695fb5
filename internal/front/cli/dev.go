package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/front/dev"
	"github.com/rouse/rouse/internal/machine/home"
)

func (a *app) dev() *cobra.Command {
	var listen, appURL string
	command := &cobra.Command{
		Use:   "dev",
		Short: "Run the service for the web app in this directory, until Ctrl-C",
		Long: `Run Rouse as a service for a web app that you are developing, with no config,
database or cluster. It prints the variables that the app needs, which stay the
same for this directory, and the address of the page with the app's tasks.`,
		Example: "  starter dev\n  starter dev --app http://localhost:8000/rouse > .env",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.stopWatching()
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			service, err := dev.Start(ctx, a.worker, dir, listen, appURL)
			if err != nil {
				return err
			}
			err = emit(a, service, func(s *dev.Service) {
				fmt.Fprintf(a.stdout, "ROUSE_URL=%s\nROUSE_TOKEN=%s\nROUSE_SECRET=%s\n", s.URL, s.Token, s.Secret)
				a.remark("Rouse is ready, and calls your app at %s. Ctrl-C stops it.\nIts tasks: %s\nIts log: %s", s.App, s.Page, s.Home.Path(home.WorkerLog))
			})
			if err != nil {
				return errors.Join(err, service.Stop())
			}
			return service.Serve(ctx)
		},
	}
	command.Flags().StringVar(&appURL, "app", "http://localhost:3000/api/rouse", "the `address` at which your app takes Rouse's calls")
	command.Flags().StringVar(&listen, "listen", "127.0.0.1:9464", "the `host:port` at which your app calls Rouse")
	return command
}
