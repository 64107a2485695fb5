package plugin

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/workflows"
)

func TestWithAStoreTheExactResultIsApplied(t *testing.T) {
	t.Parallel()
	var saved summary
	exact := "password=made-up-7f3a9c1e\n" + strings.Repeat("x", 100<<10)
	h := newHost(t, rouse.Host{Applier: &saved, Sources: steady, Functions: map[string]rouse.Function{
		"job": func(context.Context, task.Task, io.Writer) (string, error) { return exact, nil },
	}})
	ended := h.Run().Done(h.Send(applied(task.Spec{Call: job})))
	require.Equal(t, task.ApplyApplied, ended.Apply.State)
	require.True(t, saved.text.Load() == exact)
	require.Empty(t, ended.Result)
}

func TestTheStoresRecordBeatsAnOldInput(t *testing.T) {
	t.Parallel()
	var saved summary
	h := newHost(t, rouse.Host{Functions: echo, Applier: &saved, Sources: moved})
	requireDismissalStands(t, h.Run(), &saved)
}

// A worker may die between storing a verdict and telling Temporal that it has.
// The next worker replays the history, which ends before that verdict.
func TestADecisionReachesARunThatIsBehindTheStore(t *testing.T) {
	t.Parallel()
	var saved summary
	started, release := make(chan struct{}, 10), make(chan struct{})
	defer close(release)
	h, store := withStore(t, inproc.Options, rouse.Host{Applier: &saved, Sources: moved, Functions: map[string]rouse.Function{
		"job": func(context.Context, task.Task, io.Writer) (string, error) {
			started <- struct{}{}
			<-release
			return "", nil
		},
	}})
	ctx, id := inproc.Context(t), h.Run().Send(applied(task.Spec{Call: job}))
	<-started
	held, err := store.Get(ctx, id)
	require.NoError(t, err)
	reasons, base := []string{"k changed"}, held.Revision
	held.State, held.Revision = task.Delivering, base+1
	held.Outcome = &task.Outcome{Kind: task.Succeeded}
	held.Verdict = &envelope.Verdict{Class: envelope.Advisory, Reasons: reasons}
	held.Apply = &task.Apply{State: task.ApplyPending, HeldFor: reasons}
	stored, err := store.Put(ctx, held, base)
	require.NoError(t, err)
	require.True(t, stored)

	dismissed, err := h.Dismiss(ctx, id)
	require.NoError(t, err)
	require.Equal(t, task.ApplyDismissed, dismissed.Apply.State)
}

func TestARecordThatAPowerCutTookBackReachesTheInbox(t *testing.T) {
	t.Parallel()
	var command starts
	h, store := withStore(t, inproc.Options, rouse.Host{Runner: &command})
	ctx, done := inproc.Context(t), h.Run().Done(h.Send(task.Spec{Argv: []string{"job"}}))
	before := task.Task{Spec: done.Spec, Origin: done.Origin, CreatedAt: done.CreatedAt, Workflow: done.Workflow, State: task.Running, Placement: done.Placement, Revision: 1}
	stored, err := store.Put(ctx, before, done.Revision)
	require.NoError(t, err)
	require.True(t, stored)

	again, err := h.Wait(ctx, done.ID)
	require.NoError(t, err)
	require.True(t, again.Unread)
	h.Done(done.ID)
	require.Len(t, h.Notices(done.ID), 1, "its receipt stands")
}

func TestATaskWhoseWorkflowCannotStartEndsInANotice(t *testing.T) {
	t.Parallel()
	h, store := withStore(t, inproc.Options, rouse.Host{Functions: echo})
	huge := task.Task{Spec: echoOf("1"), Origin: task.FromHost, State: task.Queued, CreatedAt: time.Now()}
	huge.ID, huge.Contract.OnlyIf = task.NewID(), []string{strings.Repeat("&", 400<<10)}
	huge.Workflow = rouse.WorkflowID(huge.ID)
	ctx := inproc.Context(t)
	_, err := h.Dispatch(ctx, huge.Spec)
	require.True(t, task.IsRefused(err))
	// Release 0.1 stored such tasks.
	require.NoError(t, store.Add(ctx, huge))
	ended, err := h.Run().Wait(ctx, huge.ID)
	require.NoError(t, err)
	require.Equal(t, task.NotStarted, ended.Outcome.Kind)
	require.Contains(t, ended.Outcome.Detail, "Temporal refused")
}

func TestReplaceCancelsTheOlderJobFirst(t *testing.T) {
	t.Parallel()
	var c counted
	h := newHost(t, c.host())
	spec := task.Spec{Call: job, Session: "s", Contract: task.Contract{Key: "k"}, Replace: true}
	older := h.Run().Send(spec)
	c.awaitStart(t)
	newer := h.Send(spec)
	replaced := h.Done(older)
	close(c.free)
	require.Equal(t, task.Cancelled, replaced.Outcome.Kind)
	require.Equal(t, task.Overtaken, replaced.Standing())
	ended := h.Done(newer)
	require.Equal(t, task.Succeeded, ended.Outcome.Kind)
	require.True(t, ended.Outcome.StartedAt.After(replaced.Outcome.EndedAt))
}

// The stand-in for release 0.1 leaves a history that today's code cannot replay, in the middle of the job.
func TestARunOfTheFirstReleaseGoesOnWithoutAStore(t *testing.T) {
	t.Parallel()
	ctx, h := inproc.Context(t), storeless(t, rouse.Host{})
	began, free := make(chan struct{}), make(chan struct{})
	pool := worker.New(h.Temporal, h.Queue+"-pool", worker.Options{})
	pool.RegisterActivityWithOptions(func(context.Context) (int, error) { close(began); <-free; return 42, nil }, activity.RegisterOptions{Name: "job"})
	old := worker.New(h.Temporal, h.Queue, worker.Options{StickyScheduleToStartTimeout: time.Millisecond})
	old.RegisterWorkflowWithOptions(func(ctx workflow.Context, t task.Task) error {
		ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{TaskQueue: t.On, StartToCloseTimeout: time.Hour})
		return workflow.ExecuteActivity(ctx, "job").Get(ctx, nil)
	}, workflow.RegisterOptions{Name: workflows.Name})
	require.NoError(t, pool.Start())
	defer pool.Stop()
	require.NoError(t, old.Start())

	id := task.NewID()
	input := `{"id": "` + string(id) + `", "title": "old", "call": {"activity": "job"}, "on": "` + h.Queue + `-pool", "state": "queued", "created_at": "2026-01-01T00:00:00Z"}`
	_, err := h.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: rouse.WorkflowID(id), TaskQueue: h.Queue}, workflows.Name, json.RawMessage(input))
	require.NoError(t, err)
	<-began
	old.Stop()
	h.Run()
	running, err := h.Get(ctx, id)
	require.NoError(t, err)
	require.Equal(t, task.Running, running.State)
	close(free)
	require.Equal(t, "42", h.Told(id).Task.Result)
}
