//go:build outside

package agentrig_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/tests/agentrig"
)

func BenchmarkClaudeSend(b *testing.B) { benchmarkSend(b, agents.Claude) }
func BenchmarkCodexSend(b *testing.B)  { benchmarkSend(b, agents.Codex) }

// benchmarkSend times the route alone: from Send to the model's first request.
func benchmarkSend(b *testing.B, agent agents.Name) {
	b.Helper()
	w := setUp(b, agent)
	c := w.dispatch(w.Start())
	var delays []time.Duration
	for b.Loop() {
		turns, text := w.turns(), fmt.Sprintf("Wake %d.", len(delays))
		agentrig.Until(b, "it is idle", w.is(c, agents.Open))
		sent := time.Now()
		require.NoError(b, c.Caller.Send(w.ctx(), c.Env, text))
		delays = append(delays, w.Model.Await(text).At.Sub(sent))
		agentrig.Until(b, "the turn ends", func() bool { return w.turns() > turns })
	}
	slices.Sort(delays)
	b.ReportMetric(float64(delays[len(delays)/2].Milliseconds()), "median-ms")
}
