package product

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/store/sqlite"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
)

func TestMain(m *testing.M) { inproc.Main(m) }

// product is a host whose function "held" runs until the test lets it end.
type product struct {
	*inproc.Host
	t       testing.TB
	ctx     context.Context
	release chan struct{}
}

// applyFunc is an applier that has nothing to compare.
type applyFunc func(task.Task) error

func (f applyFunc) Apply(ctx context.Context, t task.Task, gate rouse.Gate) error {
	if !gate(ctx).Proceed {
		return nil
	}
	return f(t)
}

func newStore(t *testing.T) rouse.Store {
	t.Helper()
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "store"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

// newProduct prepares a host. Its worker starts with Run.
func newProduct(t *testing.T, host rouse.Host) *product {
	t.Helper()
	p := &product{t: t, ctx: inproc.Context(t), release: make(chan struct{})}
	if host.Store != nil {
		host.Temporal = inproc.Dial(t, inproc.Options)
	}
	if host.Applier == nil {
		host.Applier = applyFunc(func(task.Task) error { return nil })
	}
	if host.Functions == nil {
		host.Functions = map[string]rouse.Function{"held": func(ctx context.Context, _ task.Task, _ io.Writer) (string, error) {
			select {
			case <-p.release:
			case <-ctx.Done():
			}
			return "result", ctx.Err()
		}}
	}
	p.Host = inproc.New(t, inproc.Options, host)
	p.Client = rouse.NewClient(p.Temporal, rouse.ClientOptions{TaskQueue: p.Queue, Host: &host})
	return p
}

func runProduct(t *testing.T, host rouse.Host) *product {
	t.Helper()
	p := newProduct(t, host)
	p.Run()
	return p
}

// ask is a task that depends on the key "doc" in a session named after its owner.
func ask(owner task.Owner) task.Spec {
	return task.Spec{
		Title: "Summarize the report", Owner: owner, Session: task.SessionID(owner), Call: &task.Call{Function: "held"},
		Contract: task.Contract{Depends: []string{"doc"}}, Delivery: task.Delivery{Apply: "show"},
	}
}

func (p *product) open(owner task.Owner, doc string) {
	p.t.Helper()
	require.NoError(p.t, p.SetKeys(p.ctx, task.SessionID(owner), map[string]string{"doc": doc}))
}

// finish lets one job end, and returns the task once its workflow has.
func (p *product) finish(id task.ID) task.Task {
	p.t.Helper()
	select {
	case p.release <- struct{}{}:
	case <-p.ctx.Done():
	}
	return p.Done(id)
}

// hold returns a task whose result waits for a decision.
func (p *product) hold(spec task.Spec) task.Task {
	p.t.Helper()
	p.open(spec.Owner, "a")
	id := p.Send(spec)
	p.open(spec.Owner, "b")
	held := p.finish(id)
	require.True(p.t, held.AwaitsDecision())
	return held
}

func (p *product) events(workflowID, runID string) (all []*history.HistoryEvent) {
	p.t.Helper()
	for events := p.Temporal.GetWorkflowHistory(p.ctx, workflowID, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(p.t, err)
		all = append(all, event)
	}
	return all
}

func (p *product) history(workflowID string) string {
	p.t.Helper()
	var text strings.Builder
	for _, event := range p.events(workflowID, "") {
		text.WriteString(event.String())
	}
	return text.String()
}

// must unwraps an answer: must(p.Get(ctx, id))(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		require.NoError(tb, err)
		return value
	}
}
