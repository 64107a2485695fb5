//go:build bench

package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestLineToNotice(t *testing.T) {
	h, s := rig.New(t), listen(t)
	h.WriteConfig(fmt.Sprintf("notify:\n  - command: [%q]\n", s.program))
	row("A matching line to its notifier", repeat(100, func() time.Duration {
		id := h.Run("--wake-on", "ready", "--shell", s.program+" job 150; echo ready; sleep 600")
		printed := next(t, s.exited)
		took := next(t, s.notified).Sub(printed)
		h.Must("cancel", string(id))
		next(t, s.notified)
		return took
	}))
}

func TestLoudJobWithAPattern(t *testing.T) {
	h := rig.New(t)
	h.Write("chunk", strings.Repeat("a line of output, about as long as a real one is, with a number: 12345\n", 1<<20)[:64<<20])
	for _, pattern := range []string{"", "Listening on", "(?i)traceback|out of memory", "[A-Z]{5}"} {
		// A pattern with no fixed word is far slower, and one run shows that.
		runs := map[bool]int{false: 7, true: 1}[strings.HasPrefix(pattern, "[")]
		best := repeat(runs, func() time.Duration {
			got := h.Done(h.Run("--wake-on", pattern, "--", "sh", "-c", "for i in $(seq 32); do dd if=chunk bs=64k status=none; done"))
			require.NoError(t, os.Remove(got.Log))
			return got.Outcome.EndedAt.Sub(got.Outcome.StartedAt)
		}).at(0)
		row(fmt.Sprintf("2 GiB with --wake-on %q, best of %d", pattern, runs), ms(best))
	}
}

// TestReadingOutput times each way to a job's output, for a short log and a long one.
func TestReadingOutput(t *testing.T) {
	const line = "\x1b[32m--- PASS\x1b[0m: TestSomethingOrOther/with_a_case (0.01s)\n"
	const failure = "--- FAIL: TestLogin (0.00s)\n    auth_test.go:9: an expired token was accepted\n"
	for name, size := range map[string]int{"10 KB": 10e3, "100 MB": 100e6} {
		t.Run(name, func(t *testing.T) {
			tool := rouse(t, t.TempDir())
			h, latch := tool.home, tool.home.Latch()
			row := func(measure string, figure any) { row(name+" of output: "+measure, figure) }
			half := strings.Repeat(line, size/len(line)/2)
			h.Write("output", half+failure+half+"last line\n")

			failing := fmt.Sprintf("cat output; %s job 0; exit 1", tool.program)
			row("exit to notice of a failure", repeat(5, func() time.Duration {
				id := h.Run("--shell", failing)
				exited := next(t, tool.exited)
				took := next(t, tool.notified).Sub(exited)
				require.Contains(t, h.Done(id).Outcome.Cause, "expired token")
				return took
			}))

			id := string(h.Run("--shell", "cat output; "+latch.Wait()))
			latch.Reached()
			row("wait --for its last line", repeat(5, starter(h, "wait", id, "--for", "^last line")))
			call := mcpServer(t, h)
			for _, state := range []string{"running", "finished"} {
				row("show, "+state, repeat(9, starter(h, "show", id)))
				row("logs -n 20, "+state, repeat(9, starter(h, "logs", "-n", "20", id)))
				row("MCP logs, "+state, repeat(9, call("logs", fmt.Sprintf(`{"id":%q}`, id))))
				row("the log's page, "+state, repeat(9, page(h, "tasks/"+id+"/log")))
				latch.Open()
				h.Done(task.ID(id))
			}
			row("logs, whole", repeat(3, starter(h, "logs", id)))
		})
	}
}
