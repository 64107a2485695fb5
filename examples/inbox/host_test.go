package main

import (
	"context"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { inproc.Main(m) }

// fixture is the host, with jobs that end when the test says so.
type fixture struct {
	*rouse.Client
	t     *testing.T
	ctx   context.Context
	app   *notebook
	ends  sync.Map
	woken chan rouse.WakeMessage
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, ctx: inproc.Context(t), woken: make(chan rouse.WakeMessage)}
	f.app = &notebook{assistant: func(m rouse.WakeMessage) { f.woken <- m }, think: func(ctx context.Context, id task.ID) error {
		select {
		case <-f.end(id):
		case <-ctx.Done():
		}
		return ctx.Err()
	}}
	tasks, stop, err := start(f.ctx, inproc.Dial(t, inproc.Options), t.Name(), filepath.Join(t.TempDir(), "tasks.db"), f.app)
	require.NoError(t, err)
	t.Cleanup(stop)
	f.Client = tasks
	require.NoError(t, f.SetKeys(f.ctx, "window", map[string]string{"doc": "a"}))
	return f
}

func (f *fixture) end(id task.ID) chan struct{} {
	end, _ := f.ends.LoadOrStore(id, make(chan struct{}))
	return end.(chan struct{})
}

func (f *fixture) ask(key string, delivery task.Delivery) task.ID {
	f.t.Helper()
	t, err := f.Dispatch(f.ctx, task.Spec{
		Call: &task.Call{Function: "summarize"}, Session: "window", Delivery: delivery,
		Contract: task.Contract{Depends: []string{"doc"}, Key: key},
	})
	require.NoError(f.t, err)
	return t.ID
}

func (f *fixture) finish(id task.ID) task.Task {
	f.t.Helper()
	close(f.end(id))
	t, err := f.Wait(f.ctx, id)
	require.NoError(f.t, err)
	return t
}

func (f *fixture) count(filter task.Filter) int {
	f.t.Helper()
	count, err := f.Count(f.ctx, filter)
	require.NoError(f.t, err)
	return count
}

var writes = task.Delivery{Apply: "summary", Target: "summary"}

func TestAResultIsInTheInboxUntilItIsRead(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ended := f.finish(f.ask("", task.Delivery{}))
	require.Equal(t, 1, f.count(task.Filter{Inbox: true}))
	require.NoError(t, f.SetKeys(f.ctx, "window", map[string]string{"doc": "b"}))
	inbox, err := f.List(f.ctx, task.Filter{Inbox: true})
	require.NoError(t, err)
	require.Equal(t, []envelope.Class{envelope.Applicable, envelope.Advisory}, []envelope.Class{ended.Verdict.Class, inbox[0].Verdict.Class})
	require.NoError(t, f.MarkRead(f.ctx, inbox[0]))
	require.Zero(t, f.count(task.Filter{Inbox: true}))
}

func TestANewerAskOvertakesAnOlderOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	older, newer := f.ask("summary", writes), f.ask("summary", writes)
	require.Equal(t, task.Overtaken, f.finish(older).Standing())
	require.NoError(t, f.SetKeys(f.ctx, "window", map[string]string{"doc": "b"}))
	require.Equal(t, task.Waiting, f.finish(newer).Standing())
	f.ask("summary", writes)
	rig.Eventually(t, "the held result to stop waiting, unread", func() bool { return f.count(task.Filter{Waiting: true}) == 0 })
	require.Nil(t, f.app.summary.Load())
}

func TestAnOlderResultDoesNotOverwriteANewerOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	older, newer := f.ask("", writes), f.ask("", writes)
	require.Equal(t, task.Applied, f.finish(newer).Standing())
	require.Equal(t, task.Waiting, f.finish(older).Standing())
	require.Equal(t, "the summary by "+string(newer), f.app.summary.Load())
}

func TestResultsThatEndDuringATurnShareAWake(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	inTurn, tell := make(chan struct{}, 2), f.app.assistant
	f.app.assistant = func(m rouse.WakeMessage) {
		inTurn <- struct{}{}
		tell(m)
	}
	wakes := task.Delivery{Wake: true}
	f.finish(f.ask("", wakes))
	<-inTurn
	for range 3 {
		f.finish(f.ask("", wakes))
	}
	require.Len(t, (<-f.woken).Judged, 1)
	require.Len(t, (<-f.woken).Judged, 3)
	rig.Eventually(t, "every task to be done", func() bool { return f.count(task.Filter{Open: true}) == 0 })
}

func TestATerminatedTaskEndsInANotice(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	id := f.ask("", writes)
	require.NoError(t, inproc.Dial(t, inproc.Options).TerminateWorkflow(f.ctx, rouse.WorkflowID(id), "", "an operator's slip"))
	ended, err := f.Wait(f.ctx, id)
	require.NoError(t, err)
	require.Contains(t, ended.NoticeText(false), task.ByTerminate)
	require.Equal(t, 1, f.count(task.Filter{Inbox: true}))
}
