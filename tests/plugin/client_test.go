package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

// counted is a job that counts its runs, and ends when it is stopped or let go.
type counted struct {
	runs atomic.Int32
	free chan struct{}
}

func (c *counted) host() rouse.Host {
	c.free = make(chan struct{})
	return rouse.Host{Functions: map[string]rouse.Function{"job": func(ctx context.Context, _ task.Task, _ io.Writer) (string, error) {
		c.runs.Add(1)
		select {
		case <-c.free:
		case <-ctx.Done():
		}
		return "done", ctx.Err()
	}}}
}

func (c *counted) awaitStart(t *testing.T) {
	t.Helper()
	rig.Eventually(t, "the job to start", func() bool { return c.runs.Load() > 0 })
}

var job = &task.Call{Function: "job"}

func TestDispatchIsIdempotentAndAFinishedTaskNeedsNoWorker(t *testing.T) {
	t.Parallel()
	withAndWithoutAStore(t, func(t *testing.T, prepare hostMaker) {
		var c counted
		ctx, h := inproc.Context(t), prepare(t, c.host()).Run()
		close(c.free)
		spec := task.Spec{ID: task.NewID(), Call: job}
		h.Done(h.Send(spec))
		h.Worker.Stop()

		again, err := h.Dispatch(ctx, spec)
		require.NoError(t, err)
		require.Equal(t, "done", again.Result)
		require.EqualValues(t, 1, c.runs.Load())
		_, err = h.Cancel(ctx, spec.ID)
		require.ErrorIs(t, err, rouse.ErrNothingToDo)
		_, err = h.Wait(ctx, "nothing")
		require.ErrorIs(t, err, task.ErrNotFound)
		_, err = h.Dispatch(ctx, task.Spec{Call: &task.Call{Activity: "rouse.Notify"}})
		require.ErrorAs(t, err, new(*task.RefusedError))
	})
}

func TestDismissKeepsTheResultAndAppliesNothing(t *testing.T) {
	t.Parallel()
	var reads atomic.Int32
	var saved summary
	moving := rouse.SourceFunc(func(context.Context, rouse.Query) (envelope.Reading, error) {
		return envelope.Of(fmt.Sprint(min(reads.Add(1), 2))), nil
	})
	ctx := inproc.Context(t)
	h := newHost(t, rouse.Host{Functions: echo, Applier: &saved, Sources: map[envelope.Kind]rouse.Source{envelope.Key: moving}}).Run()
	spec := echoOf("1")
	spec.Session, spec.Contract.Depends, spec.Delivery.Apply = "s", []string{"k"}, "it"
	id := h.Send(spec)
	require.True(t, h.Done(id).AwaitsDecision())

	dismissed, err := h.Dismiss(ctx, id)
	require.NoError(t, err)
	require.Equal(t, task.ApplyDismissed, dismissed.Apply.State)
	require.Equal(t, "1", dismissed.Result)
	_, err = h.Accept(ctx, id)
	require.ErrorIs(t, err, rouse.ErrNothingToDo)
	require.Nil(t, saved.text.Load())
}

func TestRecover(t *testing.T) {
	t.Parallel()
	for name, runs := range map[string]int32{"while the job runs": 1, "before any worker has seen it": 0} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var c counted
			ctx, h := inproc.Context(t), storeless(t, c.host())
			id := h.Send(task.Spec{Call: job})
			if runs > 0 {
				h.Run()
				c.awaitStart(t)
			}
			recovered, err := h.Recover(ctx, id)
			require.NoError(t, err)
			require.False(t, recovered, "it is healthy")
			require.NoError(t, h.Temporal.TerminateWorkflow(ctx, rouse.WorkflowID(id), "", "test"))

			recovered, err = h.Recover(ctx, id)
			require.NoError(t, err)
			require.True(t, recovered)
			if runs == 0 {
				h.Run()
			}
			require.Contains(t, h.Told(id).Text, task.ByTerminate)
			require.Equal(t, runs, c.runs.Load())
			recovered, err = h.Recover(ctx, id)
			require.NoError(t, err)
			require.False(t, recovered, "it is done")
		})
	}
}

func TestAResetStartsNoJobTwice(t *testing.T) {
	t.Parallel()
	withAndWithoutAStore(t, func(t *testing.T, prepare hostMaker) {
		var function counted
		var command starts
		ctx := inproc.Context(t)
		h, pool := prepare(t, function.host()).Run(), prepare(t, rouse.Host{Runner: &command}).Run()
		close(function.free)
		for _, spec := range []task.Spec{{Call: job}, {Argv: []string{"job"}, On: pool.Queue}} {
			id := h.Send(spec)
			require.Equal(t, task.Succeeded, h.Done(id).Outcome.Kind)
			const firstWorkflowTaskStarted = 3
			_, err := h.Temporal.ResetWorkflowExecution(ctx, &workflowservice.ResetWorkflowExecutionRequest{
				Namespace: inproc.Options.Namespace, WorkflowExecution: &common.WorkflowExecution{WorkflowId: rouse.WorkflowID(id)},
				WorkflowTaskFinishEventId: firstWorkflowTaskStarted + 1,
			})
			require.NoError(t, err)
			if outcome := h.Done(id).Outcome; strings.HasSuffix(t.Name(), "with_a_store") {
				require.Equal(t, task.Succeeded, outcome.Kind, "the store remembers how it ended")
			} else {
				require.Contains(t, outcome.Detail, "was reset")
			}
		}
		require.EqualValues(t, 1, function.runs.Load())
		require.EqualValues(t, 1, command.Load())
	})
}

func TestInputFromAnotherSDK(t *testing.T) {
	t.Parallel()
	withAndWithoutAStore(t, func(t *testing.T, prepare hostMaker) {
		h := prepare(t, rouse.Host{Functions: echo}).Run()
		ctx := inproc.Context(t)
		start := func(workflowID, input string) (ended task.Task, err error) {
			run, err := h.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: workflowID, TaskQueue: h.Queue}, "rouse.Task", json.RawMessage(input))
			require.NoError(t, err)
			err = run.Get(ctx, &ended)
			return ended, err
		}
		const good = `{"call": {"function": "echo", "input": 1}}`
		id := task.NewID()
		named, err := start(rouse.WorkflowID(id), good)
		require.NoError(t, err)
		require.Equal(t, id, named.ID)

		first, err := start("nightly", good)
		require.NoError(t, err)
		second, err := start("nightly", good)
		require.NoError(t, err)
		require.NotEqual(t, first.ID, second.ID, "a receiver would drop the second notice as a repeat")

		for input, why := range map[string]string{
			`{}`:                             "no command",
			`{"argv": ["true"]}`:             "runs no commands",
			`{"id": "../x", "argv": ["a"]}`:  "not a task ID",
			`{"call": {"function": "nope"}}`: "no function",
			`{"call": {"function": "echo"}, "delivery": {"apply": "x"}}`:      "no applier",
			`{"call": {"function": "echo"}, "contract": {"probe": ["true"]}}`: "no source",
		} {
			refused, err := start("", input)
			require.NoError(t, err, input)
			require.Equal(t, task.NotStarted, refused.Outcome.Kind, input)
			require.Contains(t, h.Notices(refused.ID)[0].Text, why)
		}
	})
}

func TestWithNoStoreAWaitEndsOnInputThatCannotBeRead(t *testing.T) {
	t.Parallel()
	ctx, h := inproc.Context(t), storeless(t, rouse.Host{Functions: echo}).Run()
	for input, why := range map[string]string{
		`{"call": {"function": "echo"}, "contract": {"require": ["k"]}}`: `unknown field "require"`,
		`{"argv": ["true"], "timeout": "soon"}`:                          "not a duration",
	} {
		id := task.NewID()
		run, err := h.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: rouse.WorkflowID(id), TaskQueue: h.Queue}, "rouse.Task", json.RawMessage(input))
		require.NoError(t, err)
		require.ErrorContains(t, run.Get(ctx, nil), why)
		_, err = h.Wait(ctx, id)
		require.ErrorContains(t, err, why)
		require.NoError(t, ctx.Err(), "Wait must not go on waiting")
	}
}
