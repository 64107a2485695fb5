//go:build bench

// Package bench measures Rouse through each of its interfaces, beside pueue and
// task-spooler. It prints the figures of docs/contribute/performance.md and judges none of
// them: a run fails only if a tool does not do its work.
package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/tests/sample"
)

func TestMain(m *testing.M) { rig.Main(m) }

// stamps receives the times that the stamp program sends.
type stamps struct {
	program          string
	exited, notified chan time.Time
}

func listen(t *testing.T) *stamps {
	t.Helper()
	// A test's own directory is too deep for a socket.
	dir, err := os.MkdirTemp("/tmp", "stamp")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	const room = 1 << 16
	s := &stamps{program: filepath.Join(dir, "stamp"), exited: make(chan time.Time, room), notified: make(chan time.Time, room)}
	out, err := exec.Command("go", "build", "-o", s.program, "./stamp").CombinedOutput()
	require.NoError(t, err, "%s", out)
	socket, err := net.ListenPacket("unixgram", s.program+".sock")
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	go func() {
		for message := make([]byte, 64); ; {
			n, _, err := socket.ReadFrom(message)
			if err != nil {
				return
			}
			kind, when, _ := strings.Cut(string(message[:n]), " ")
			nanos, _ := strconv.ParseInt(when, 10, 64)
			map[string]chan time.Time{"exited": s.exited, "notified": s.notified}[kind] <- time.Unix(0, nanos)
		}
	}()
	return s
}

func next(t *testing.T, times <-chan time.Time) time.Time {
	t.Helper()
	select {
	case at := <-times:
		return at
	case <-time.After(rig.Patience):
		require.FailNow(t, "a job or its callback never ran")
		return time.Time{}
	}
}

type samples []time.Duration

func (s samples) at(fraction float64) time.Duration {
	return slices.Sorted(slices.Values(s))[int(math.Ceil(fraction*float64(len(s)-1)))]
}

func (s samples) String() string {
	if len(s) > 100 {
		return fmt.Sprintf("%s (p95 %s, p99 %s)", ms(s.at(0.5)), ms(s.at(0.95)), ms(s.at(0.99)))
	}
	return fmt.Sprintf("%s (p95 %s)", ms(s.at(0.5)), ms(s.at(0.95)))
}

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", float64(d)/float64(time.Millisecond)) }

func timed(t *testing.T, cmd *exec.Cmd) time.Duration {
	t.Helper()
	began := time.Now()
	require.NoError(t, cmd.Run(), cmd.Args)
	return time.Since(began)
}

func repeat(times int, measure func() time.Duration) samples {
	all := make(samples, times)
	for i := range all {
		all[i] = measure()
	}
	return all
}

func row(measure string, figure any) { fmt.Printf("| %s | %v |\n", measure, figure) }

// oneByOne runs jobs singly. Their lengths vary, so that no tool's polling falls into step with
// them. Each outlasts the time for which Rouse waits for a job within a workflow task, as real jobs do.
func (tool tool) oneByOne(t *testing.T, jobs int) (dispatch, exitToNotice samples) {
	t.Helper()
	lengths := rand.New(rand.NewPCG(1, 2))
	for range jobs {
		dispatch = append(dispatch, timed(t, tool.dispatch(tool.program, "job", strconv.Itoa(300+lengths.IntN(300)))))
		exited := next(t, tool.exited)
		exitToNotice = append(exitToNotice, next(t, tool.notified).Sub(exited))
		tool.rest(t)
	}
	return dispatch, exitToNotice
}

// burst submits jobs as fast as the callers can, and returns how many a second were seen to their end.
// For Rouse that is when every task is done, which is later than its notice.
func (tool tool) burst(t *testing.T, jobs, callers int) float64 {
	t.Helper()
	began := time.Now()
	tool.submit(t, jobs, callers)
	tool.awaitDone(t)
	defer time.Sleep(restTime)
	return float64(jobs) / time.Since(began).Seconds()
}

// submit returns at the last job's callback.
func (tool tool) submit(t *testing.T, jobs, callers int) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(callers)
	for range jobs {
		group.Go(tool.dispatch(tool.program, "job", "0").Run)
	}
	require.NoError(t, group.Wait())
	for range jobs {
		next(t, tool.exited)
		next(t, tool.notified)
	}
}

// restTime keeps what follows one measurement out of the next.
const restTime = 50 * time.Millisecond

func (tool tool) rest(t *testing.T) {
	t.Helper()
	tool.awaitDone(t)
	time.Sleep(restTime)
}

func (tool tool) awaitDone(t *testing.T) {
	t.Helper()
	if tool.home != nil {
		rig.Eventually(t, "the tasks to be done", func() bool {
			status, err := api.Status.Call(t.Context(), tool.home.Client(), api.None{})
			return err == nil && status.Jobs+status.Delivering == 0
		})
	}
}

// repository makes a committed git repository with that many source files.
func repository(t *testing.T, files int) string {
	t.Helper()
	h := rig.New(t)
	for path, content := range sample.SourceFiles(files) {
		h.Write(path, content)
	}
	// Git trusts no file that is as new as its index.
	time.Sleep(2 * time.Second)
	h.Shell("git init -q && git add -A && git -c gc.auto=0 commit -qm start && sync")
	return h.Work
}
