// Package inproc runs hosts of the plugin in a test's own process, on the embedded server.
package inproc

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/host/embedded"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// Options reach the server that Main started.
var Options client.Options

// Main is a package's TestMain. It starts one server for all its tests.
func Main(m *testing.M) {
	rig.ExitIfShort()
	code, err := serve(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "run the Temporal server:", err)
		code = 1
	}
	os.Exit(code)
}

func serve(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "rouse-inproc")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	server, options, err := start(dir)
	if err != nil {
		return 0, err
	}
	Options = options
	code := m.Run()
	return code, server.Stop()
}

// Server starts a server for one test, and returns the options that reach it.
func Server(tb testing.TB) client.Options {
	tb.Helper()
	server, options, err := start(tb.TempDir())
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, server.Stop()) })
	return options
}

func start(dir string) (*embedded.Server, client.Options, error) {
	quiet := slog.New(slog.DiscardHandler)
	server, err := embedded.Start(context.Background(), embedded.Options{Dir: dir, Logger: quiet})
	if err != nil {
		return nil, client.Options{}, err
	}
	options := server.ClientOptions()
	options.Logger, options.Identity = log.NewStructuredLogger(quiet), "test"
	return server, options, nil
}

// Context ends with the test, or when the test has waited too long.
func Context(tb testing.TB) context.Context {
	tb.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	tb.Cleanup(cancel)
	return ctx
}

// Dial returns a connection that is closed at the test's end.
func Dial(tb testing.TB, options client.Options) client.Client {
	tb.Helper()
	connection, err := client.Dial(options)
	require.NoError(tb, err)
	tb.Cleanup(connection.Close)
	return connection
}

// Host is a worker with the plugin, on a queue of its own, and a client of it.
type Host struct {
	*rouse.Client
	*Inbox
	Temporal client.Client
	Queue    string
	// Worker takes the test's own workflows and activities until Start.
	Worker worker.Worker

	tb testing.TB
}

// New prepares a host. Where parts has no notifier, notices go to the Inbox.
func New(tb testing.TB, options client.Options, parts rouse.Host) *Host {
	tb.Helper()
	h := &Host{tb: tb, Inbox: &Inbox{}, Temporal: Dial(tb, options), Queue: "queue-" + string(task.NewID())}
	if parts.Notifier == nil {
		parts.Notifier = h.Inbox
	}
	parts.Queue = cmp.Or(parts.Queue, h.Queue)
	plugin, err := rouse.NewPlugin(parts)
	require.NoError(tb, err)
	h.Worker = worker.New(h.Temporal, h.Queue, worker.Options{Plugins: []worker.Plugin{plugin}})
	h.Client = rouse.NewClient(h.Temporal, rouse.ClientOptions{TaskQueue: h.Queue, DataConverter: options.DataConverter})
	return h
}

// Run starts the worker, and stops it at the test's end.
func (h *Host) Run() *Host {
	h.tb.Helper()
	require.NoError(h.tb, h.Worker.Start())
	h.tb.Cleanup(h.Worker.Stop)
	return h
}

// Send dispatches a task.
func (h *Host) Send(spec task.Spec) task.ID {
	h.tb.Helper()
	t, err := h.Dispatch(Context(h.tb), spec)
	require.NoError(h.tb, err)
	return t.ID
}

// Done returns the result of a task's latest workflow.
func (h *Host) Done(id task.ID) task.Task {
	h.tb.Helper()
	var t task.Task
	require.NoError(h.tb, h.Temporal.GetWorkflow(Context(h.tb), rouse.WorkflowID(id), "").Get(Context(h.tb), &t))
	return t
}

// Told waits for a task's end, and returns its first notice.
func (h *Host) Told(id task.ID) task.Notice {
	h.tb.Helper()
	h.Done(id)
	notices := h.Notices(id)
	require.NotEmpty(h.tb, notices)
	return notices[0]
}

// Inbox is a rouse.Notifier that keeps what it is sent.
type Inbox struct {
	mu      sync.Mutex
	notices []task.Notice
}

// Channels implements rouse.Notifier.
func (*Inbox) Channels(context.Context, task.Task) ([]string, error) { return []string{"test"}, nil }

// Notify implements rouse.Notifier.
func (i *Inbox) Notify(_ context.Context, _ string, notice task.Notice) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.notices = append(i.notices, notice)
	return nil
}

// Notices returns those of one task.
func (i *Inbox) Notices(id task.ID) []task.Notice {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(i.notices), func(n task.Notice) bool { return n.Task.ID != id })
}
