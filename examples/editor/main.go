// Command editor is the backend of a small document editor. "Tidy" is a slow
// job, and the user goes on typing while it runs. Its result is applied in place
// if the document is unchanged, waits for a decision if it was edited, and is
// discarded if it was deleted.
//
//	temporal server start-dev &
//	go run ./examples/editor &
//	curl -X PUT -d 'hello   there' localhost:8090/documents/a
//	curl -X POST localhost:8090/documents/a/tidy
//	curl -X PUT -d 'hello   again' localhost:8090/documents/a   # within five seconds
//	curl localhost:8090/notices
//	curl -X POST localhost:8090/tasks/ID/accept
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/worker"

	"github.com/rouse/rouse"
)

const queue = "editor"

func main() {
	address := flag.String("listen", "127.0.0.1:8090", "the `address` to serve on")
	delay := flag.Duration("delay", 5*time.Second, "how long a tidy takes")
	flag.Parse()
	log.Fatal(run(*address, *delay))
}

func run(address string, delay time.Duration) error {
	connection, err := client.Dial(envconfig.MustLoadDefaultClientOptions())
	if err != nil {
		return err
	}
	defer connection.Close()
	handler, stop, err := start(connection, func(ctx context.Context) error {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	defer stop()
	return (&http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: 10 * time.Second}).ListenAndServe()
}

// start runs the worker, and returns the API. think stands for a model's slowness.
func start(connection client.Client, think func(context.Context) error) (handler http.Handler, stop func(), err error) {
	e := &editor{store: newStore(), think: think}
	host := e.host()
	plugin, err := rouse.NewPlugin(host)
	if err != nil {
		return nil, nil, err
	}
	w := worker.New(connection, queue, worker.Options{Plugins: []worker.Plugin{plugin}})
	// With the host, Dispatch takes the baseline itself, so the very next keystroke counts.
	tasks := rouse.NewClient(connection, rouse.ClientOptions{TaskQueue: queue, Host: &host})
	return api{store: e.store, tasks: tasks}.routes(), w.Stop, w.Start()
}
