//go:build bench

package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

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
