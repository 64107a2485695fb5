package product

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/task"
)

type draft struct{ Text string }

func TestATypedResultIsExactAndStaysOutOfHistory(t *testing.T) {
	t.Parallel()
	const private, wrapping = "dear diary password=made-up-7f3a9c1e ", len(`{"Text":""}`)
	draftOf := func(size int) draft { return draft{private + strings.Repeat("x", size-wrapping-len(private))} }
	applied := make(chan draft, 1)
	p := runProduct(t, rouse.Host{
		Store: newStore(t),
		Functions: map[string]rouse.Function{"draft": rouse.Typed(func(_ context.Context, _ task.Task, size int, _ io.Writer) (draft, error) {
			return draftOf(size), nil
		})},
		Applier: applyFunc(func(t task.Task) error {
			result, err := rouse.ResultIn[draft](t)
			applied <- result
			return err
		}),
	})
	p.open("ann", "a")
	run := func(input any) task.Task {
		spec := ask("ann")
		spec.Call = must(rouse.CallOf("draft", input))(t)
		return p.Done(p.Send(spec))
	}
	for _, size := range []int{100, task.MaxExactResultBytes} {
		done := run(size)
		require.Equal(t, task.Applied, done.Standing())
		require.True(t, <-applied == draftOf(size))
		require.True(t, must(rouse.ResultOf[draft](p.ctx, p.Client, done.ID))(t) == draftOf(size))
		history := p.history(done.Workflow)
		require.Contains(t, history, "Summarize the report")
		require.NotContains(t, history, "dear diary")
		_, err := rouse.ResultIn[draft](done)
		require.ErrorContains(t, err, "use ResultOf")
		_, err = rouse.ResultOf[int](p.ctx, p.Client, done.ID)
		require.ErrorContains(t, err, "not a int")
	}

	tooLarge := run(task.MaxExactResultBytes + 1)
	require.Equal(t, task.ApplyFailed, tooLarge.Apply.State)
	require.Contains(t, tooLarge.Outcome.Detail, "over 16 MiB")
	require.Contains(t, run("no number").Tail, "input is not a int")
}

func TestAClassifierGetsTheValuesAndItsTime(t *testing.T) {
	t.Parallel()
	before := strings.Repeat("thw text ", 100)
	classifier := rouse.ValueClassifier(func(ctx context.Context, t task.Task, changes []rouse.ValueChange) (envelope.Verdict, error) {
		if t.Contract.Kind == "endless" {
			<-ctx.Done()
		}
		// A quick step's own time-out is a second over the budget.
		wait.Sleep(ctx, gate.NoticeBudget+1500*time.Millisecond)
		if strings.ReplaceAll(*changes[0].Was, "thw", "the") == *changes[0].Now {
			return envelope.Verdict{Class: envelope.Applicable}, ctx.Err()
		}
		return envelope.Verdict{Class: envelope.Discard}, ctx.Err()
	})
	for kind, test := range map[string]struct {
		limit time.Duration
		class envelope.Class
	}{"slow": {time.Minute, envelope.Applicable}, "endless": {100 * time.Millisecond, envelope.Advisory}} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := runProduct(t, rouse.Host{Store: newStore(t), Classifier: classifier, ClassifierTimeout: test.limit})
			spec := ask("ann")
			spec.Contract.Kind, spec.Delivery.Apply = kind, ""
			p.open("ann", before)
			id := p.Send(spec)
			p.open("ann", strings.ReplaceAll(before, "thw", "the"))
			verdict := p.finish(id).Verdict
			require.Equal(t, test.class, verdict.Class, verdict.Reasons)
			require.NotContains(t, p.history(rouse.WorkflowID(id)), "thw text")
		})
	}
}
