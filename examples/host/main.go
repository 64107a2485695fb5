// Command host is the smallest host that runs commands. It adds the plugin to a
// worker, runs its own arguments as a task, and prints the notice.
//
//	temporal server start-dev &
//	go run ./examples/host echo hello
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/worker"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/adapters"
	"github.com/rouse/rouse/local"
	"github.com/rouse/rouse/task"
)

func main() {
	local.Supervise()
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

// terminal is an adapters.Channel.
type terminal chan task.Notice

func (t terminal) Send(_ context.Context, notice task.Notice) error {
	t <- notice
	return nil
}

func run(ctx context.Context, argv []string) error {
	options := envconfig.MustLoadDefaultClientOptions()
	options.Logger = slog.Default()
	connection, err := client.Dial(options)
	if err != nil {
		return err
	}
	defer connection.Close()

	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	machine, err := local.Open(local.Options{
		Dir: filepath.Join(cache, "rouse-example"),
		Env: []string{"PATH=" + os.Getenv("PATH")},
		// Anyone on the cluster can send this worker a task, so say what it may run.
		Allow: func(spec task.Spec) error {
			lines := spec.Shell || len(spec.Contract.Probes)+len(spec.Contract.OnlyIf) > 0
			if !slices.Equal(spec.Argv, argv) || lines || len(spec.Env) > 0 || spec.Dir+spec.TailFile != "" {
				return fmt.Errorf("this host runs only %q", argv)
			}
			return nil
		},
	})
	if err != nil {
		return err
	}
	defer machine.Close()

	// Only this process polls the queue, so it also serves as the machine's own.
	queue, notices := "example-"+string(task.NewID()), make(terminal, 10)
	plugin, err := rouse.NewPlugin(rouse.Host{
		Notifier: adapters.Notifier{"terminal": notices},
		Runner:   machine, Queue: queue, Sources: machine.Sources(), Secrets: machine.Secrets,
	})
	if err != nil {
		return err
	}
	w := worker.New(connection, queue, worker.Options{Plugins: []worker.Plugin{plugin}})
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()

	t, err := rouse.NewClient(connection, rouse.ClientOptions{TaskQueue: queue}).Dispatch(ctx, task.Spec{Argv: argv})
	if err != nil {
		return err
	}
	fmt.Println((<-notices).Text)
	// The queue ends with this process, so let the workflow close first.
	if err := connection.GetWorkflow(ctx, rouse.WorkflowID(t.ID), "").Get(ctx, nil); err != nil {
		return err
	}
	return machine.Forget(t.ID)
}
