package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/control"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/workflows"
)

type applierFunc func(ctx context.Context, t task.Task, gate rouse.Gate) error

func (f applierFunc) Apply(ctx context.Context, t task.Task, gate rouse.Gate) error {
	return f(ctx, t, gate)
}

// keyThat returns the sources of a host whose one key has the value that read gives.
func keyThat(read func(parts.Moment) (string, error)) map[envelope.Kind]rouse.Source {
	return map[envelope.Kind]rouse.Source{envelope.Key: rouse.SourceFunc(func(_ context.Context, q rouse.Query) (envelope.Reading, error) {
		value, err := read(q.Moment)
		return envelope.Of(value), err
	})}
}

var (
	steady = keyThat(func(parts.Moment) (string, error) { return "1", nil })
	moved  = keyThat(func(at parts.Moment) (string, error) {
		return map[bool]string{true: "1", false: "2"}[at == rouse.AtDispatch], nil
	})
)

func applied(spec task.Spec) task.Spec {
	spec.Session, spec.Contract.Depends, spec.Delivery.Apply = "s", []string{"k"}, "it"
	return spec
}

func TestACancelStopsAnApplyThatWaits(t *testing.T) {
	t.Parallel()
	var saved summary
	waiting, unlocked := make(chan struct{}, 10), make(chan struct{})
	locked := applierFunc(func(ctx context.Context, t task.Task, gate rouse.Gate) error {
		waiting <- struct{}{}
		<-unlocked
		return saved.Apply(ctx, t, gate)
	})
	ctx, h := inproc.Context(t), newHost(t, rouse.Host{Functions: echo, Applier: locked, Sources: steady}).Run()
	id := h.Send(applied(echoOf("1")))
	<-waiting
	require.NoError(t, h.Temporal.SignalWorkflow(ctx, rouse.WorkflowID(id), "", "cancel", nil))
	// A client with no store asks the workflow, which answers after it has handled the signal.
	_, err := rouse.NewClient(h.Temporal, rouse.ClientOptions{TaskQueue: h.Queue}).Get(ctx, id)
	require.NoError(t, err)
	close(unlocked)
	require.Equal(t, task.ApplySkipped, h.Done(id).Apply.State)
	require.Nil(t, saved.text.Load())
}

func TestADismissalOutlastsAnAcceptFromAnOlderRecord(t *testing.T) {
	t.Parallel()
	var saved summary
	requireDismissalStands(t, storeless(t, rouse.Host{Functions: echo, Applier: &saved, Sources: moved}).Run(), &saved)
}

// requireDismissalStands dismisses a held result, and then accepts it from the record before the dismissal.
func requireDismissalStands(t *testing.T, h *inproc.Host, saved *summary) {
	t.Helper()
	ctx, held := inproc.Context(t), h.Done(h.Send(applied(echoOf("1"))))
	_, err := h.Dismiss(ctx, held.ID)
	require.NoError(t, err)
	h.Done(held.ID)

	_, err = h.Temporal.SignalWithStartWorkflow(ctx, held.Workflow, "accept", held.Verdict.Acceptance(),
		client.StartWorkflowOptions{TaskQueue: h.Queue}, workflows.Name, held)
	require.NoError(t, err)
	require.Equal(t, task.ApplyDismissed, h.Done(held.ID).Apply.State)
	require.Nil(t, saved.text.Load())
}

func TestOfAnAcceptAndADismissOneGetsAnError(t *testing.T) {
	t.Parallel()
	withAndWithoutAStore(t, func(t *testing.T, prepare hostMaker) {
		ctx, h := inproc.Context(t), prepare(t, rouse.Host{Functions: echo, Applier: &summary{}, Sources: moved}).Run()
		for range 5 {
			id := h.Done(h.Send(applied(echoOf("1")))).ID
			var acceptErr, dismissErr error
			var both sync.WaitGroup
			both.Go(func() { _, acceptErr = h.Accept(ctx, id) })
			both.Go(func() { _, dismissErr = h.Dismiss(ctx, id) })
			both.Wait()
			winner, loser := acceptErr, dismissErr
			if h.Done(id).Apply.State == task.ApplyDismissed {
				winner, loser = loser, winner
			}
			require.NoError(t, winner)
			require.ErrorIs(t, loser, rouse.ErrNothingToDo)
		}
	})
}

func TestNoApplyRunsWithoutItsExactResult(t *testing.T) {
	t.Parallel()
	var saved summary
	h := storeless(t, rouse.Host{Applier: &saved, Sources: steady})
	h.Worker.RegisterActivityWithOptions(func(_ context.Context, large bool) (string, error) {
		return map[bool]string{true: strings.Repeat("x", 100<<10), false: "password=made-up-7f3a9c1e"}[large], nil
	}, activity.RegisterOptions{Name: "job"})
	h.Run()
	for _, large := range []string{"true", "false"} {
		ended := h.Done(h.Send(applied(task.Spec{Call: &task.Call{Activity: "job", Input: json.RawMessage(large)}})))
		require.Nil(t, saved.text.Load())
		require.Contains(t, ended.Apply.Detail, "give the plugin a store")
		if large == "true" {
			require.Contains(t, h.Told(ended.ID).Text, "Its result is not kept")
		}
	}
}

func TestATargetThatCannotBeProtectedIsRefused(t *testing.T) {
	t.Parallel()
	h := storeless(t, rouse.Host{Functions: echo, Applier: &summary{}, Sources: steady}).Run()
	spec := applied(echoOf("1"))
	spec.Delivery.Target = "doc"
	require.Contains(t, h.Done(h.Send(spec)).Outcome.Detail, "cannot keep two tasks on one target apart")
}

func TestARepeatedDispatchTakesNoBaseline(t *testing.T) {
	t.Parallel()
	var newest atomic.Value
	host := rouse.Host{Functions: echo, Sources: map[envelope.Kind]rouse.Source{
		envelope.Latest: rouse.SourceFunc(func(_ context.Context, q rouse.Query) (envelope.Reading, error) {
			if q.Moment == rouse.AtDispatch {
				newest.Store(string(q.Task.ID))
			}
			return envelope.Of(newest.Load().(string)), nil
		}),
	}}
	ctx, h := inproc.Context(t), storeless(t, host)
	tasks := rouse.NewClient(h.Temporal, rouse.ClientOptions{TaskQueue: h.Queue, Host: &host})
	a, b := task.NewID(), task.NewID()
	for _, id := range []task.ID{a, b, a} {
		spec := echoOf("1")
		spec.ID, spec.Contract.Key = id, "k"
		_, err := tasks.Dispatch(ctx, spec)
		require.NoError(t, err)
	}
	h.Run()
	require.Equal(t, envelope.Discard, h.Done(a).Verdict.Class)
	require.Equal(t, envelope.Applicable, h.Done(b).Verdict.Class)
}

func TestAPartThatFailsOnceIsTriedAgain(t *testing.T) {
	t.Parallel()
	down := errors.New("the database is down")
	var saved summary
	var reads, applies atomic.Int32
	for name, host := range map[string]rouse.Host{
		"source": {Applier: &saved, Sources: keyThat(func(parts.Moment) (string, error) {
			return "1", map[bool]error{true: down}[reads.Add(1) == 2]
		})},
		"applier": {Sources: steady, Applier: applierFunc(func(ctx context.Context, t task.Task, gate rouse.Gate) error {
			if applies.Add(1) == 1 {
				return down
			}
			return saved.Apply(ctx, t, gate)
		})},
	} {
		t.Run(name, func(t *testing.T) {
			host.Functions = echo
			h := newHost(t, host).Run()
			require.Equal(t, task.ApplyApplied, h.Done(h.Send(applied(echoOf("1")))).Apply.State)
		})
	}
}

func TestInputThatLooksPreparedIsStillVetted(t *testing.T) {
	t.Parallel()
	withAndWithoutAStore(t, func(t *testing.T, prepare hostMaker) {
		var ran atomic.Bool
		ctx, h := inproc.Context(t), prepare(t, rouse.Host{
			Functions: map[string]rouse.Function{"job": func(context.Context, task.Task, io.Writer) (string, error) { ran.Store(true); return "", nil }},
			Admit: func(_ context.Context, t task.Task) (task.Spec, error) {
				return t.Spec, task.Refuse(errors.New("not allowed"))
			},
		}).Run()
		for _, more := range []string{``, `, "origin": "host"`, `, "origin": "starter", "log": "/x", "revision": 3`} {
			input := `{"id": "` + string(task.NewID()) + `", "call": {"function": "job"}, "created_at": "2026-01-01T00:00:00Z"` + more + `}`
			run, err := h.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: h.Queue}, workflows.Name, json.RawMessage(input))
			require.NoError(t, err)
			var ended task.Task
			require.NoError(t, run.Get(ctx, &ended))
			require.False(t, ran.Load())
			require.Equal(t, "not allowed", ended.Outcome.Detail)
		}
	})
}

func TestAWorkflowThatKeepsFailingEndsInOneNotice(t *testing.T) {
	t.Parallel()
	ctx, h := inproc.Context(t), storeless(t, rouse.Host{Functions: echo})
	// This stands for a fault in our code that a task's contract sets off, after a first step has gone well.
	faulty := worker.New(h.Temporal, h.Queue, worker.Options{})
	faulty.RegisterWorkflowWithOptions(func(ctx workflow.Context, t task.Task) (task.Task, error) {
		if t.Contract.MaxAge > 0 {
			_ = workflow.Sleep(ctx, time.Millisecond)
			panic("a fault")
		}
		return workflows.Task(ctx, t)
	}, workflow.RegisterOptions{Name: workflows.Name})
	registerSteps(faulty, rouse.Host{Notifier: h.Inbox, Functions: echo})
	require.NoError(t, faulty.Start())
	defer faulty.Stop()
	spec := echoOf("1")
	spec.Contract.MaxAge = task.Duration(time.Hour)
	id := h.Send(spec)

	rig.Eventually(t, "a notice", func() bool {
		_, err := h.Recover(ctx, id)
		require.NoError(t, err)
		return len(h.Notices(id)) > 0
	})
	require.Equal(t, task.Done, h.Done(id).State)
	require.Len(t, h.Notices(id), 1)
	require.Contains(t, h.Notices(id)[0].Text, "kept failing")
}

func registerSteps(w worker.Worker, host rouse.Host) {
	control.Register(w, host, nil)
}

func TestACancelOutlastsTheEndOfItsWorkflow(t *testing.T) {
	t.Parallel()
	var c counted
	ctx, h := inproc.Context(t), storeless(t, c.host())
	id := h.Send(task.Spec{Call: job})
	cancelled := make(chan error, 1)
	go func() {
		_, err := h.Cancel(ctx, id)
		cancelled <- err
	}()
	require.NoError(t, h.Temporal.TerminateWorkflow(ctx, rouse.WorkflowID(id), "", "before any worker saw the request"))
	h.Run()

	if err := <-cancelled; !errors.Is(err, rouse.ErrNothingToDo) {
		require.NoError(t, err)
	}
	require.Equal(t, task.Cancelled, h.Told(id).Task.Outcome.Kind)
	require.Zero(t, c.runs.Load())
}
