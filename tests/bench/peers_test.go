//go:build bench

package bench

import (
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var longHistory = flag.Int("history", 20_000, "finished tasks for Rouse's last round; 0 leaves it out")

const (
	singleJobs   = 101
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
					tool.burst(t, min(burstJobs, history-finished), 4)
				}
				dispatch, exitToNotice := tool.oneByOne(t, singleJobs)
				one, four := tool.burst(t, burstJobs, 1), tool.burst(t, burstJobs, 4)
				finished += singleJobs + 2*burstJobs
				row(fmt.Sprintf("%s, %d finished", tool.name, history), fmt.Sprintf("exit to notice %s | dispatch %s | burst %.0f/s | with four callers %.0f/s", exitToNotice, dispatch, one, four))
			}
		})
	}
}

func TestANoticeThatAWakeFollows(t *testing.T) {
	tool := rouse(t, repository(t, 5_000))
	tool.home.WriteConfig(fmt.Sprintf("notify:\n  - command: [%q]\nwake:\n  command: [echo, acknowledged]\n  budget: 1000\n", tool.program))
	tool.home.Env = append(tool.home.Env, "ROUSE_SESSION=agent")
	_, exitToNotice := tool.oneByOne(t, singleJobs)
	row("Rouse, with a wake", fmt.Sprint("exit to notice ", exitToNotice))
}

// TestANoticeAfterABurst times the job that follows a burst at once, while the burst's workflows may still be closing.
func TestANoticeAfterABurst(t *testing.T) {
	const jobs, callers = 2_000, 4
	tool := rouse(t, repository(t, 5_000))
	tool.submit(t, jobs, callers)
	began := time.Now()
	require.NoError(t, tool.dispatch(tool.program, "job", "0").Run())
	exited, notified := next(t, tool.exited), next(t, tool.notified)
	row("Rouse, after a burst of 2,000", fmt.Sprintf("dispatch to notice %s | exit to notice %s", ms(notified.Sub(began)), ms(notified.Sub(exited))))
}

// TestBurstFromAnEverydayShell gives the callers 60 variables, 4 KB in all. Both
// tools store each job's environment, and TestBesidePeers gives them almost none.
func TestBurstFromAnEverydayShell(t *testing.T) {
	dir := repository(t, 5_000)
	var variables []string
	for i := range 60 {
		variables = append(variables, fmt.Sprintf("TOOL_%d_HOME=/usr/local/share/%s", i, strings.Repeat("x", 38)))
	}
	for _, start := range []func(*testing.T, string) tool{rouse, pueue} {
		tool := start(t, dir)
		plain := tool.dispatch
		tool.dispatch = func(job ...string) *exec.Cmd {
			cmd := plain(job...)
			cmd.Env = slices.Concat(cmd.Env, variables)
			return cmd
		}
		for finished := 0; finished < shortHistory; finished += 250 {
			tool.burst(t, 250, 4)
		}
		row(fmt.Sprintf("%s, %d finished, from an everyday shell", tool.name, shortHistory), fmt.Sprintf("with four callers %.0f/s", tool.burst(t, burstJobs, 4)))
	}
}
