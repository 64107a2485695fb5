package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/worker"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/install"
)

const (
	// maxActivities is high because each running job holds a slot, and a full
	// worker could send no notice.
	maxActivities = 100_000
	// stopTimeout lets a notice that is on its way arrive.
	stopTimeout = 500 * time.Millisecond
)

func serve(ctx context.Context, dir home.Home, logger *slog.Logger) (err error) {
	binaries, err := install.Find()
	if err != nil {
		return err
	}
	temporal, err := connect(ctx, dir, logger)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, temporal.close()) }()
	pages := newPages(dir, temporal.options, logger)
	defer pages.close()

	d, err := daemon.Open(ctx, daemon.Options{
		Home: dir, Install: binaries, Env: os.Environ(), Logger: logger,
		Temporal: temporal.client, Address: temporal.address, Namespace: temporal.options.Namespace, Pages: pages,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()

	plugin, err := rouse.NewPlugin(d.Host())
	if err != nil {
		return err
	}
	// Histories are short, so a replay is cheap, and no task waits for a dead worker's cache.
	worker.SetStickyWorkflowCacheSize(0)
	// Left unset, the SDK would hash the whole binary at every start.
	worker.SetBinaryChecksum(binaries.Build())
	w := worker.New(temporal.client, d.TaskQueue(), worker.Options{
		Plugins:                            []worker.Plugin{plugin},
		MaxConcurrentActivityExecutionSize: maxActivities,
		WorkerStopTimeout:                  stopTimeout,
	})
	if err := w.Start(); err != nil {
		return fmt.Errorf("start on namespace %s at %s: %w", temporal.options.Namespace, temporal.address, err)
	}
	defer w.Stop()
	return d.Serve(ctx)
}
