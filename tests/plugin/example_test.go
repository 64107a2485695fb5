package plugin

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"go.temporal.io/sdk/worker"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// toChannel is a Notifier with one channel.
type toChannel chan task.Notice

func (toChannel) Channels(context.Context, task.Task) ([]string, error) { return []string{"app"}, nil }

func (c toChannel) Notify(_ context.Context, _ string, notice task.Notice) error {
	c <- notice
	return nil
}

// A worker that has the plugin runs tasks, and each ends in a notice.
func Example_newPlugin() {
	connection := dial()
	defer connection.Close()

	notices := make(toChannel, 10)
	plugin, err := rouse.NewPlugin(rouse.Host{
		Notifier: notices,
		Functions: map[string]rouse.Function{
			"count": func(_ context.Context, _ task.Task, output io.Writer) (string, error) {
				fmt.Fprintln(output, "42 rows")
				return "42", nil
			},
		},
	})
	check(err)
	w := worker.New(connection, "reports", worker.Options{Plugins: []worker.Plugin{plugin}})
	check(w.Start())
	defer w.Stop()

	tasks := rouse.NewClient(connection, rouse.ClientOptions{TaskQueue: "reports"})
	_, err = tasks.Dispatch(context.Background(), task.Spec{Title: "Count the rows", Call: &task.Call{Function: "count"}})
	check(err)

	notice := <-notices
	fmt.Println(notice.Task.Headline())
	fmt.Println(notice.Task.Tail)
	// Output:
	// succeeded: Count the rows [not checked]
	// 42 rows
}

// summary is an Applier. A real one also takes a lock, and notes each task that it has applied.
type summary struct{ text atomic.Value }

func (s *summary) Apply(ctx context.Context, t task.Task, gate rouse.Gate) error {
	if gate(ctx).Proceed {
		s.text.Store(t.Result)
	}
	return nil
}

// A result whose state has moved on waits for a decision.
func Example_accept() {
	ctx := context.Background()
	connection := dial()
	defer connection.Close()

	var version atomic.Int64
	var saved summary
	host := rouse.Host{
		Notifier: make(toChannel, 10),
		Applier:  &saved,
		Sources: map[envelope.Kind]rouse.Source{
			envelope.Key: rouse.SourceFunc(func(context.Context, rouse.Query) (envelope.Reading, error) {
				return envelope.Of(fmt.Sprint(version.Load())), nil
			}),
		},
		Functions: map[string]rouse.Function{
			"summarize": func(context.Context, task.Task, io.Writer) (string, error) {
				version.Add(1) // The user types while the job runs.
				return "A short summary.", nil
			},
		},
	}
	plugin, err := rouse.NewPlugin(host)
	check(err)
	w := worker.New(connection, "documents", worker.Options{Plugins: []worker.Plugin{plugin}})
	check(w.Start())
	defer w.Stop()

	tasks := rouse.NewClient(connection, rouse.ClientOptions{TaskQueue: "documents", Host: &host})
	t, err := tasks.Dispatch(ctx, task.Spec{
		Call:     &task.Call{Function: "summarize"},
		Session:  "window-1",
		Contract: task.Contract{Depends: []string{"version"}},
		Delivery: task.Delivery{Apply: "summary"},
	})
	check(err)
	t, err = tasks.Wait(ctx, t.ID)
	check(err)
	fmt.Println(t.Verdict.Class, t.AwaitsDecision())

	t, err = tasks.AcceptSeen(ctx, t.ID, t.Verdict.Acceptance())
	check(err)
	fmt.Println(t.Apply.State, saved.text.Load())
	// Output:
	// advisory true
	// applied A short summary.
}
