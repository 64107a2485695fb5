package main

import (
	"context"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/host/service"
)

const (
	// maxActivities is high because each running job holds a slot, and a full
	// worker could send no notice.
	maxActivities = 100_000
	// workflowPollers keeps up with a burst. Starts skip the queue, so with the default
	// of two, the burst's later steps pile up in front of the next job's notice.
	workflowPollers = 16
	// stopTimeout lets a notice that is on its way arrive.
	stopTimeout = 500 * time.Millisecond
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
		MaxConcurrentWorkflowTaskPollers:   workflowPollers,
		WorkerStopTimeout:                  stopTimeout,
	})
	if err := w.Start(); err != nil {
		return nil, fmt.Errorf("start on task queue %s: %w", queue, err)
	}
	return w, nil
}

// serveShared keeps a worker on each shared queue, until ctx ends.
func serveShared(ctx context.Context, connection client.Client, replica *service.Replica) {
	replica.Serve(ctx, func(queue string, host rouse.Host) (func(), error) {
		running := new(applies)
		w, err := startWorker(connection, queue, host, running)
		if err != nil {
			return nil, err
		}
		return func() {
			// A busy queue never runs out of applies, so polling ends first. The store's claim tells the next replica how each ended.
			w.Stop()
			patient, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
			defer cancel()
			_ = running.finish(patient)
		}, nil
	})
}
