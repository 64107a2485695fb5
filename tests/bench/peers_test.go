//go:build bench

package bench

import (
	"flag"
	"fmt"
	"testing"
)

var longHistory = flag.Int("history", 20_000, "finished tasks for Rouse's last round; 0 leaves it out")

const (
	burstJobs    = 300
	shortHistory = 2_000
)

func TestBesidePeers(t *testing.T) {
	dir := repository(t, 5_000)
	for name, start := range map[string]func(*testing.T, string) tool{"rouse": rouse, "pueue": pueue, "task-spooler": taskSpooler} {
		t.Run(name, func(t *testing.T) {
			tool := start(t, dir)
			histories := []int{0, shortHistory}
			if tool.home != nil && *longHistory > 0 {
				histories = append(histories, *longHistory)
			}
			finished := 0
			for _, history := range histories {
				for ; finished < history; finished += min(burstJobs, history-finished) {
					tool.burst(t, min(burstJobs, history-finished))
				}
				dispatch, exitToNotice := tool.oneByOne(t)
				rate := tool.burst(t, burstJobs)
				finished += len(dispatch) + burstJobs
				row(fmt.Sprintf("%s, %d finished", tool.name, history), fmt.Sprintf("exit to notice %s | dispatch %s | burst %.0f/s", exitToNotice, dispatch, rate))
			}
		})
	}
}
