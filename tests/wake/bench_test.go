package wake

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

// BenchmarkToolHook times the whole process of a hook that has nothing to say.
// On a busy machine, go by the fastest tenth and by the CPU time.
func BenchmarkToolHook(b *testing.B) {
	h := rig.New(b)
	for _, session := range []string{"no task", "a job running"} {
		a := newAgent(b, h)
		if session == "a job running" {
			_, latch := a.held()
			latch.Reached()
		}
		for _, name := range []string{"PreToolUse", "PostToolUse"} {
			event := fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%q,"tool_name":"Bash","tool_use_id":"t1","tool_input":{"command":"ls"},"tool_response":{"stdout":%q}}`,
				name, a.session, a.Work, strings.Repeat("file\n", 400))
			b.Run(session+"/"+name, func(b *testing.B) {
				timeProcess(b, func() *exec.Cmd {
					command := a.Command("hook", "--agent", "claude")
					command.Stdin = strings.NewReader(event)
					return command
				})
			})
		}
	}
}

func timeProcess(b *testing.B, next func() *exec.Cmd) {
	b.Helper()
	timings := rig.NewTimings(b)
	for b.Loop() {
		command := next()
		began := time.Now()
		said, err := command.CombinedOutput()
		timings.Add("median", time.Since(began))
		timings.Add("cpu", command.ProcessState.UserTime()+command.ProcessState.SystemTime())
		require.NoError(b, err)
		require.Empty(b, string(said))
	}
	wall := slices.Sorted(slices.Values(timings["median"]))
	b.ReportMetric(wall[len(wall)/10].Seconds()*1e3, "p10-ms")
}
