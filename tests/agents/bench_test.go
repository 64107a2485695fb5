//go:build outside

package agents

import (
	"slices"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/tests/rig"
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
	timings := rig.NewTimings(b)
	for b.Loop() {
		j := w.dispatch(window)
		// A real job leaves the agent time to come to rest.
		time.Sleep(time.Second)
		timings.Add("median", w.wakesIn(window, j).At.Sub(w.user.Done(j.ID).Outcome.EndedAt))
	}
	b.ReportMetric(float64(slices.Max(timings["median"]).Milliseconds()), "worst-ms")
}
