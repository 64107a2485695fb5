package embedded

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/errgroup"
)

const queue = "tasks"

// taskShape has the steps of a task, doing nothing. It returns the time from the job's end to the notice.
func taskShape(ctx workflow.Context, jobTime time.Duration) (gap time.Duration, err error) {
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{StartToCloseTimeout: time.Minute})
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Hour, HeartbeatTimeout: time.Minute})
	localSteps := func(n int) error {
		for range n {
			if err := workflow.ExecuteLocalActivity(ctx, step).Get(ctx, nil); err != nil {
				return err
			}
		}
		return nil
	}
	if err := localSteps(2); err != nil {
		return 0, err
	}
	var ended time.Time
	if err := workflow.ExecuteActivity(ctx, job, jobTime).Get(ctx, &ended); err != nil {
		return 0, err
	}
	if err := localSteps(4); err != nil {
		return 0, err
	}
	if err := workflow.ExecuteLocalActivity(ctx, notify, ended).Get(ctx, &gap); err != nil {
		return 0, err
	}
	return gap, localSteps(2)
}

func step(context.Context) error { return nil }

func job(ctx context.Context, takes time.Duration) (time.Time, error) {
	select {
	case <-time.After(takes):
	case <-activity.GetWorkerStopChannel(ctx):
	}
	return time.Now(), nil
}

func notify(_ context.Context, ended time.Time) (time.Duration, error) { return time.Since(ended), nil }

func dial(tb testing.TB, s *Server) client.Client {
	tb.Helper()
	opts := s.ClientOptions()
	opts.Logger = sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler))
	c, err := client.DialContext(tb.Context(), opts)
	require.NoError(tb, err)
	tb.Cleanup(c.Close)
	return c
}

func startWorker(tb testing.TB, c client.Client) worker.Worker {
	tb.Helper()
	// Without this the SDK hashes the whole executable before its first poll.
	worker.SetBinaryChecksum("test")
	w := worker.New(c, queue, worker.Options{MaxConcurrentWorkflowTaskExecutionSize: 64})
	w.RegisterWorkflow(taskShape)
	w.RegisterActivity(job)
	require.NoError(tb, w.Start())
	return w
}

func startTask(ctx context.Context, c client.Client, jobTime time.Duration) (client.WorkflowRun, error) {
	return c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: rand.Text(), TaskQueue: queue, EnableEagerStart: true, WorkflowTaskTimeout: 3 * time.Second,
	}, taskShape, jobTime)
}

func runTask(ctx context.Context, c client.Client, jobTime time.Duration) (gap time.Duration, err error) {
	run, err := startTask(ctx, c, jobTime)
	if err != nil {
		return 0, err
	}
	err = run.Get(ctx, &gap)
	return gap, err
}

func benchClient(b *testing.B) client.Client {
	b.Helper()
	worker.SetStickyWorkflowCacheSize(0)
	c := dial(b, boot(b, Options{Dir: b.TempDir()}))
	b.Cleanup(startWorker(b, c).Stop)
	return c
}

func BenchmarkJobEndToNotice(b *testing.B) {
	c := benchClient(b)
	var gaps []time.Duration
	for b.Loop() {
		gap, err := runTask(b.Context(), c, 20*time.Millisecond)
		require.NoError(b, err)
		gaps = append(gaps, gap)
	}
	slices.Sort(gaps)
	b.ReportMetric(gaps[len(gaps)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(gaps[len(gaps)*95/100].Seconds()*1000, "p95-ms")
}

func BenchmarkBurst(b *testing.B) {
	const size = 1000
	c := benchClient(b)
	for b.Loop() {
		var burst errgroup.Group
		for range size {
			burst.Go(func() error {
				_, err := runTask(b.Context(), c, 0)
				return err
			})
		}
		require.NoError(b, burst.Wait())
	}
	b.ReportMetric(float64(size*b.N)/b.Elapsed().Seconds(), "workflows/s")
}

func BenchmarkFirstBoot(b *testing.B) {
	for b.Loop() {
		require.NoError(b, boot(b, Options{Dir: b.TempDir()}).Stop())
	}
}

// BenchmarkStop stops a server whose worker is still polling.
func BenchmarkStop(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		s := boot(b, Options{Dir: b.TempDir()})
		c := dial(b, s)
		w := startWorker(b, c)
		_, err := runTask(b.Context(), c, 0)
		require.NoError(b, err)
		b.StartTimer()
		require.NoError(b, s.Stop())
		b.StopTimer()
		w.Stop()
		b.StartTimer()
	}
}
