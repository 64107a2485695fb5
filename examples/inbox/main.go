// Command inbox is a small host with a store. It asks for a summary, and prints its inbox.
//
//	temporal server start-dev &
//	go run ./examples/inbox tasks.db
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/task"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: inbox FILE")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, file string) error {
	connection, err := client.Dial(envconfig.MustLoadDefaultClientOptions())
	if err != nil {
		return err
	}
	defer connection.Close()
	app := &notebook{
		think:     func(context.Context, task.ID) error { return nil },
		assistant: func(m rouse.WakeMessage) { fmt.Println(rouse.WakeText("show", m.Judged...)) },
	}
	tasks, stop, err := start(ctx, connection, "inbox-example", file, app)
	if err != nil {
		return err
	}
	defer stop()

	t, err := tasks.Dispatch(ctx, task.Spec{Call: &task.Call{Function: "summarize"}, Session: "window", Delivery: task.Delivery{Wake: true}})
	if err != nil {
		return err
	}
	if err := connection.GetWorkflow(ctx, t.Workflow, "").Get(ctx, nil); err != nil {
		return err
	}
	inbox, err := tasks.List(ctx, task.Filter{Inbox: true})
	for _, t := range inbox {
		fmt.Println(t.ID, t.Headline())
	}
	return err
}
