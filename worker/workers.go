package main

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/daemon"
)

const (
	// maxActivities is high because each running job holds a slot, and a full
	// worker could send no notice.
	maxActivities = 100_000
	// stopTimeout lets a notice that is on its way arrive.
	stopTimeout = 500 * time.Millisecond
	// poolCheck is how soon an edit to fleet.queues takes effect.
	poolCheck = 2 * time.Second
)

// startWorker adds the plugin to a Temporal worker, as any host would.
func startWorker(connection client.Client, queue string, host rouse.Host, interceptors ...interceptor.WorkerInterceptor) (worker.Worker, error) {
	plugin, err := rouse.NewPlugin(host)
	if err != nil {
		return nil, err
	}
	w := worker.New(connection, queue, worker.Options{
		Plugins:                            []worker.Plugin{plugin},
		Interceptors:                       interceptors,
		MaxConcurrentActivityExecutionSize: maxActivities,
		WorkerStopTimeout:                  stopTimeout,
	})
	if err := w.Start(); err != nil {
		return nil, fmt.Errorf("start on task queue %s: %w", queue, err)
	}
	return w, nil
}

// servePools keeps one worker on each shared queue that the config names, until ctx ends.
func servePools(ctx context.Context, connection client.Client, d *daemon.Daemon, logger *slog.Logger) {
	serving := map[string]worker.Worker{}
	for ctx.Err() == nil || len(serving) > 0 {
		wanted := d.Pools()
		for queue, w := range serving {
			if ctx.Err() != nil || !slices.Contains(wanted, queue) {
				w.Stop()
				delete(serving, queue)
			}
		}
		for _, queue := range wanted {
			if serving[queue] != nil || ctx.Err() != nil {
				continue
			}
			if w, err := startWorker(connection, queue, d.PoolHost()); err != nil {
				logger.Error("a fleet queue is not served", "error", err)
			} else {
				serving[queue] = w
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(poolCheck):
		}
	}
}
