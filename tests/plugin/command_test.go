package plugin

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/interceptor"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
)

// starts is a Runner that counts its calls.
type starts struct{ atomic.Int32 }

func (s *starts) Run(context.Context, task.Task) (rouse.Exit, error) {
	s.Add(1)
	return rouse.Exit{Outcome: task.Outcome{Kind: task.Succeeded}}, nil
}

func (*starts) Stop(context.Context, task.Task) error { return nil }

// diesOncePlaced makes the first placement name a machine that is gone.
type diesOncePlaced struct {
	interceptor.InterceptorBase
	died atomic.Bool
}

type placing struct {
	interceptor.ActivityInboundInterceptorBase
	died *atomic.Bool
}

func (d *diesOncePlaced) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &placing{interceptor.ActivityInboundInterceptorBase{Next: next}, &d.died}
}

func (p *placing) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	result, err := p.Next.ExecuteActivity(ctx, in)
	if _, placed := result.(task.Placement); placed && !p.died.Swap(true) {
		return task.Placement{Queue: "gone"}, err
	}
	return result, err
}

var impatient = task.Spec{Argv: []string{"job"}, Patience: task.Duration(time.Second)}

func TestACommandThatNeverReachedItsMachineGoesToAnother(t *testing.T) {
	t.Parallel()
	var runner starts
	dying, options := &diesOncePlaced{}, inproc.Options
	options.Interceptors = []interceptor.ClientInterceptor{dying}
	h, _ := withStore(t, options, rouse.Host{Runner: &runner})
	h.Run()
	require.Equal(t, task.Succeeded, h.Told(h.Send(impatient)).Task.Outcome.Kind)
	require.True(t, dying.died.Load())
	require.EqualValues(t, 1, runner.Load())
}

func TestAHostThatDoesNotServeItsOwnQueueIsToldSo(t *testing.T) {
	t.Parallel()
	h := newHost(t, rouse.Host{Runner: &starts{}, Queue: "forgotten"}).Run()
	notice := h.Told(h.Send(impatient))
	require.Equal(t, task.NotStarted, notice.Task.Outcome.Kind)
	require.Contains(t, notice.Text, "Check that a worker serves forgotten")
}
