//go:build outside

package agents

import (
	"slices"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/agents"
)

func BenchmarkClaudeWake(b *testing.B) { benchmarkWake(b, agents.Claude) }
func BenchmarkCodexWake(b *testing.B)  { benchmarkWake(b, agents.Codex) }

func BenchmarkClaudeWakeInBypassMode(b *testing.B) {
	benchmarkWake(b, agents.Claude, "--dangerously-skip-permissions")
}

// benchmarkWake times the way from a job's exit to the model's first request, in a git repository.
func benchmarkWake(b *testing.B, agent agents.Name, args ...string) {
	b.Helper()
	w := setUp(b, agent)
	w.Run("git", "init", "--quiet")
	window := w.Start(args...)
	var delays []time.Duration
	for b.Loop() {
		j := w.dispatch(window)
		// A real job leaves the agent time to come to rest.
		time.Sleep(time.Second)
		delays = append(delays, w.wakesIn(window, j).At.Sub(w.user.Done(j.ID).Outcome.EndedAt))
	}
	slices.Sort(delays)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(delays[len(delays)/2].Milliseconds()), "median-ms")
	b.ReportMetric(float64(delays[len(delays)-1].Milliseconds()), "worst-ms")
}
