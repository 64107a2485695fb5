package cli

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
)

func (a *app) daemon() *cobra.Command {
	start := &cobra.Command{Use: "start", Short: "Start the worker, unless it runs", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return emitReply(cmd.Context(), a, api.Status, api.None{}, a.printStatus)
	}}
	status := &cobra.Command{Use: "status", Short: "Say whether the worker runs, without starting it", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		status, err := api.Status.Call(cmd.Context(), a.worker.IfRunning(), api.None{})
		if errors.Is(err, client.ErrNotRunning) {
			status, err = api.StatusReply{Home: string(a.worker.Home)}, nil
		}
		if err != nil {
			return err
		}
		return emit(a, status, a.printStatus)
	}}
	stop := &cobra.Command{Use: "stop", Short: "Stop the worker; jobs go on", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		if a.worker.Applying(cmd.Context()) {
			a.remark("Waiting for an apply to end.")
		}
		last, err := a.worker.StopWorker(cmd.Context())
		if err != nil {
			return err
		}
		if last.Jobs > 0 {
			a.remark("Jobs still running: %d. The first to end starts the worker again.", last.Jobs)
		}
		if last.Delivering > 0 {
			a.remark("Tasks still being delivered: %d. They go on when the worker next starts.", last.Delivering)
		}
		show := a.printStatus
		if last.PID != 0 {
			show = func(s api.StatusReply) { fmt.Fprintf(a.stdout, "The worker of %s has stopped.\n", s.Home) }
		}
		return emit(a, api.StatusReply{Home: string(a.worker.Home), Jobs: last.Jobs, Delivering: last.Delivering, Inbox: last.Inbox}, show)
	}}
	run := &cobra.Command{
		Use: "run [WORKER FLAGS]", Short: "Run the worker in the foreground, for a server or a container", DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error {
			worker := a.worker.Install.Worker()
			return fmt.Errorf("%s: %w. Keep starter and worker in one directory", worker, syscall.Exec(worker, append([]string{worker}, args...), a.env))
		},
	}
	return parent(&cobra.Command{
		Use:        "daemon",
		SuggestFor: []string{"status", "start", "stop", "worker"},
		Short:      "Start, stop or ask after the worker",
		Long:       "The worker starts by itself when a command needs it. Stopping it stops no job.",
		Example:    "  starter daemon status --json | jq .pid",
	}, start, status, stop, run)
}

func (a *app) printStatus(s api.StatusReply) {
	if !s.Running {
		fmt.Fprintf(a.stdout, "The worker of %s is not running.\n", s.Home)
		return
	}
	fmt.Fprintf(a.stdout, "The worker of %s is running: pid %d, up %s.\n", s.Home, s.PID, age(s.Started))
	fmt.Fprintf(a.stdout, "Temporal: %s, namespace %s, task queue %s\n", s.Temporal, s.Namespace, s.TaskQueue)
	fmt.Fprintf(a.stdout, "Jobs: %d. Delivering: %d. Inbox: %d.\n", s.Jobs, s.Delivering, s.Inbox)
	for _, problem := range s.Problems {
		fmt.Fprintln(a.stdout, "Problem:", problem)
	}
}
