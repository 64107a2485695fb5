// Command assistant is the back end of a writing assistant for many users. Any
// number of replicas may run. Its one table holds the documents; the inboxes,
// badges, open windows and results are Rouse's.
//
//	temporal server start-dev &
//	createdb assistant
//	DATABASE_URL=postgres:///assistant go run ./examples/assistant &
//	as_ann() { curl -H 'User: ann' "$@"; }
//	as_ann -X PUT -d 'hello   there' localhost:8090/documents/a
//	as_ann -X PUT -d '{"document": "a"}' localhost:8090/window
//	as_ann -X POST localhost:8090/documents/a/tidy
//	as_ann -X PUT -d '{"document": "b"}' localhost:8090/window   # within five seconds
//	as_ann localhost:8090/inbox
//	as_ann -X POST localhost:8090/tasks/ID/accept
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/rouse/rouse/task"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8090", "the `address` to serve on")
	flag.Parse()
	log.Fatal(run(*address))
}

func run(address string) error {
	connection, err := client.Dial(envconfig.MustLoadDefaultClientOptions())
	if err != nil {
		return err
	}
	defer connection.Close()
	a := &assistant{
		model:     slowTidy,
		showBadge: func(owner task.Owner, count int) { log.Printf("the badge of %q shows %d", owner, count) },
	}
	stop, err := a.start(context.Background(), connection, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer stop()
	return (&http.Server{Addr: address, Handler: a.routes(), ReadHeaderTimeout: 10 * time.Second}).ListenAndServe()
}

// slowTidy stands for a model.
func slowTidy(ctx context.Context, text string) (string, error) {
	select {
	case <-time.After(5 * time.Second):
	case <-ctx.Done():
	}
	return strings.Join(strings.Fields(text), " "), ctx.Err()
}
