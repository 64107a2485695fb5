package product

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/adapters"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/tests/testapp"
)

func TestAFunctionShowsItsProgressAndTakesALargeInput(t *testing.T) {
	t.Parallel()
	var attempts atomic.Int64
	goOn, input := make(chan struct{}), "private-input"+strings.Repeat("x", 1<<20)
	p := runProduct(t, rouse.Host{Store: newStore(t), Functions: map[string]rouse.Function{
		"count": rouse.Typed(func(ctx context.Context, _ task.Task, text string, _ io.Writer) (int, error) {
			if attempts.Add(1) == 1 {
				return 0, errors.New("the model is busy")
			}
			err := rouse.SetProgress(ctx, map[string]int{"done": 1})
			<-goOn
			return len(text), err
		}),
	}})
	changed, stop := p.Watch("ann")
	defer stop()
	spec := task.Spec{Owner: "ann", Call: must(rouse.CallOf("count", input))(t)}
	spec.Call.Attempts = 2
	id := p.Send(spec)
	want := &task.Progress{Attempt: 2, Value: json.RawMessage(`{"done":1}`), LastError: "the model is busy"}
	for !reflect.DeepEqual(want, must(p.Get(p.ctx, id))(t).Progress) {
		select {
		case <-changed:
		case <-p.ctx.Done():
		}
	}
	close(goOn)
	p.Done(id)
	require.Equal(t, len(input), must(rouse.ResultOf[int](p.ctx, p.Client, id))(t))
	require.NotContains(t, p.history(rouse.WorkflowID(id)), "private-input")

	_, err := runProduct(t, rouse.Host{}).Dispatch(p.ctx, spec)
	require.ErrorContains(t, err, "no store")
}

func TestAGoHostHasLimitsAndSeenAndForgets(t *testing.T) {
	t.Parallel()
	p := runProduct(t, rouse.Host{Store: newStore(t), Limits: func() rouse.Limits { return rouse.Limits{JobsPerOwner: 1, OpenPerOwner: 2} }})
	p.open("ann", "b")
	stale := ask("ann")
	stale.Seen = map[string]json.RawMessage{"doc": json.RawMessage(`"a"`)}
	first := p.Send(stale)
	rig.Eventually(t, "the first to run", func() bool { return must(p.Get(p.ctx, first))(t).State == task.Running })
	second := p.Send(ask("ann"))
	_, err := p.Dispatch(p.ctx, ask("ann"))
	require.ErrorIs(t, err, task.ErrTooMany)
	require.Equal(t, task.Queued, must(p.Get(p.ctx, second))(t).State)

	held := p.finish(first)
	require.Equal(t, task.Waiting, held.Standing())
	must(p.Dismiss(p.ctx, first))(t)
	dismissed := p.Done(first)
	require.NotEqual(t, dismissed.FirstRun, dismissed.Run)
	started := p.events(held.Workflow, held.Run)[0].GetWorkflowExecutionStartedEventAttributes()
	require.Equal(t, task.Owner("ann").Digest(), started.GetPriority().GetFairnessKey())

	require.Equal(t, 2, must(p.Forget(p.ctx, "ann"))(t))
	rig.Eventually(t, "every run to be gone", func() bool {
		for run, id := range map[string]task.ID{dismissed.FirstRun: first, dismissed.Run: first, "": second} {
			if _, err := p.Temporal.DescribeWorkflowExecution(t.Context(), rouse.WorkflowID(id), run); !engine.IsNotFound(err) {
				return false
			}
		}
		return true
	})
}

func TestAGoHostCallsAnAppBesideItsOwnParts(t *testing.T) {
	t.Parallel()
	web := testapp.New(t)
	web.On(api.CallJob, func(w http.ResponseWriter, _ *http.Request, _ testapp.Call) { testapp.Line(w, `{"result": [1]}`) })
	own := rouse.Host{Store: newStore(t), Applier: applyFunc(func(task.Task) error { return nil })}
	p := runProduct(t, must(adapters.WithApp(own, web.URL, web.Secret))(t))
	id := p.Send(task.Spec{Session: "s", Call: &task.Call{Job: "tidy"}, Delivery: task.Delivery{Wake: true}})
	require.JSONEq(t, "[1]", string(testapp.As[api.AppWake](web.Await(api.CallWake, id, 1)).Result))
	p.open("ann", "a")
	require.Equal(t, task.Applied, p.finish(p.Send(ask("ann"))).Standing())
}
