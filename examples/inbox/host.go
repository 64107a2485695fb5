package main

import (
	"context"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/store/sqlite"
)

// start is the whole host. The store brings the inbox, session keys, supersession,
// target protection, merged wakes and recovery. stop ends the worker.
func start(ctx context.Context, connection client.Client, queue, file string, app *notebook) (tasks *rouse.Client, stop func(), err error) {
	store, err := sqlite.Open(ctx, file)
	if err != nil {
		return nil, nil, err
	}
	host := rouse.Host{
		Store:     store,
		Temporal:  connection,
		Functions: map[string]rouse.Function{"summarize": app.summarize},
		Applier:   app,
		Waker:     &rouse.MergingWaker{Send: app.tellAssistant},
	}
	plugin, err := rouse.NewPlugin(host)
	if err != nil {
		return nil, nil, err
	}
	w := worker.New(connection, queue, worker.Options{Plugins: []worker.Plugin{plugin}})
	tasks = rouse.NewClient(connection, rouse.ClientOptions{TaskQueue: queue, Host: &host})
	return tasks, func() { w.Stop(); _ = store.Close() }, w.Start()
}
