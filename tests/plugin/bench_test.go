package plugin

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
)

// BenchmarkClient times a host with no recorder, whose job is a function.
func BenchmarkClient(b *testing.B) {
	ended := make(chan time.Time, 1)
	h := inproc.New(b, inproc.Options, rouse.Host{Functions: map[string]rouse.Function{"job": func(context.Context, task.Task, io.Writer) (string, error) {
		// Long enough for Wait to have slowed its polling.
		time.Sleep(400 * time.Millisecond)
		ended <- time.Now()
		return "done", nil
	}}}).Run()
	var dispatch, wait time.Duration
	for b.Loop() {
		began := time.Now()
		t, err := h.Dispatch(b.Context(), task.Spec{Call: job})
		require.NoError(b, err)
		dispatch += time.Since(began)
		_, err = h.Wait(b.Context(), t.ID)
		require.NoError(b, err)
		wait += time.Since(<-ended)
	}
	b.ReportMetric(dispatch.Seconds()*1000/float64(b.N), "ms/dispatch")
	b.ReportMetric(wait.Seconds()*1000/float64(b.N), "ms/end-to-wait")
}
