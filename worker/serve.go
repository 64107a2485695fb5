package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"

	"go.temporal.io/sdk/worker"

	"github.com/rouse/rouse/internal/host/daemon"
	"github.com/rouse/rouse/internal/host/metrics"
	"github.com/rouse/rouse/internal/machine/home"
)

func serve(ctx context.Context, dir home.Home, succession *succession, logger *slog.Logger) (err error) {
	collectLessOften()
	registry, err := metrics.New(logger)
	if err != nil {
		return err
	}
	temporal, err := connect(ctx, dir, logger, registry.Temporal())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, temporal.close()) }()
	pages := newPages(dir, temporal.options, logger)
	defer pages.close()
	monitoring := monitor(dir, temporal.client, registry)

	binaries, err := succession.binaries.ForJobs(os.Environ())
	if err != nil {
		logger.Warn("the agents' copy of Rouse is still the old version; `starter setup` replaces it", "error", err)
	}
	d, err := daemon.Open(ctx, daemon.Options{
		Home: dir, Install: binaries, Env: os.Environ(), Logger: logger,
		Temporal: temporal.client, Address: temporal.address, Namespace: temporal.options.Namespace, Pages: pages, Monitor: monitoring,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	registry.Gauge("jobs", "Tasks of this home that are queued or running.", func() int { return d.Load().Jobs })
	registry.Gauge("undelivered_notices", "Notices of this home that have yet to reach a channel.", func() int { return d.Load().Undelivered })

	// Histories are short, so a replay is cheap, and no task waits for a dead worker's cache.
	worker.SetStickyWorkflowCacheSize(0)
	// Left unset, the SDK would hash the whole binary at every start.
	worker.SetBinaryChecksum(succession.build)
	own, err := startWorker(temporal.client, d.TaskQueue(), d.Host(), &succession.applies)
	if err != nil {
		return err
	}
	defer own.Stop()

	var shared sync.WaitGroup
	defer shared.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopListening, err := listen(os.Getenv("ROUSE_LISTEN"), d.Replica().Handler(ctx, monitoring))
	if err != nil {
		return err
	}
	defer stopListening()
	go freeMemoryWhenQuiet(ctx)
	shared.Go(func() { serveShared(ctx, temporal.client, d.Replica()) })
	return d.Serve(ctx, succession.front)
}
