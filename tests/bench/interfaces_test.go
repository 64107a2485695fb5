//go:build bench

package bench

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/rouse/rouse/tests/rig"
)

func TestOutsideARepository(t *testing.T) {
	tool := rouse(t, t.TempDir())
	dispatch, exitToNotice := tool.oneByOne(t, 41)
	row("Dispatch outside a repository", dispatch)
	row("Exit to notice outside a repository", exitToNotice)
}

func TestStartAndIdle(t *testing.T) {
	var first, later samples
	for range 5 {
		h := rig.New(t)
		first = append(first, starter(h, "run", "--wait", "--", "true")())
		h.Must("daemon", "stop")
		later = append(later, starter(h, "run", "--wait", "--", "true")())
		h.Must("daemon", "stop")
	}
	row("A first task in a new home, to its result", first)
	row("A task with the worker stopped, to its result", later)

	h := rig.New(t)
	h.Repo(map[string]string{"a": "a"})
	latch := h.Latch()
	id := h.Run("--shell", "echo $PPID > "+h.Path("supervisor")+"; "+latch.Wait())
	latch.Reached()
	row("Supervisor, anonymous memory", anonymous(h, strings.TrimSpace(h.Read(h.Path("supervisor")))))
	latch.Open()
	h.Done(id)
	worker := strconv.Itoa(h.WorkerPID())
	time.Sleep(15 * time.Second)
	const idle = 30 * time.Second
	before := processorTime(h, worker)
	time.Sleep(idle)
	row("Idle worker", fmt.Sprintf("%s anonymous, %.2f%% CPU", anonymous(h, worker), 100*float64(processorTime(h, worker)-before)/float64(idle)))
}

func anonymous(h *rig.Home, pid string) string {
	kilobytes, err := strconv.Atoi(regexp.MustCompile(`RssAnon:\s+(\d+)`).FindStringSubmatch(h.Read("/proc/" + pid + "/status"))[1])
	require.NoError(h.T, err)
	return fmt.Sprintf("%.1f MB", float64(kilobytes)*1024/1e6)
}

func processorTime(h *rig.Home, pid string) (total time.Duration) {
	threads, err := filepath.Glob("/proc/" + pid + "/task/*/schedstat")
	require.NoError(h.T, err)
	for _, thread := range threads {
		nanos, err := strconv.ParseInt(strings.Fields(h.Read(thread))[0], 10, 64)
		require.NoError(h.T, err)
		total += time.Duration(nanos)
	}
	return total
}

func TestLargeTree(t *testing.T) {
	tool := rouse(t, repository(t, 70_000))
	h := tool.home
	row("git status, 70,000 files", repeat(9, func() time.Duration { return timed(t, command(h, "git", "status", "--porcelain", "-uall")) }))
	row("First dispatch in that tree", repeat(5, func() time.Duration {
		fresh := rouse(t, h.Work)
		defer fresh.home.Must("daemon", "stop")
		defer fresh.rest(t)
		return timed(t, fresh.dispatch("true"))
	}))
	dispatch, exitToNotice := tool.oneByOne(t, 41)
	row("Dispatch once it is watched", dispatch)
	row("Exit to notice once it is watched", exitToNotice)
}

// intoAnEmptyPipe is the floor for any tool that gives a job a pipe: its output is thrown away without a copy.
func intoAnEmptyPipe(t *testing.T, job *exec.Cmd) time.Duration {
	t.Helper()
	const wide = 1 << 20
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer null.Close()
	out, in, err := os.Pipe()
	require.NoError(t, err)
	defer out.Close()
	_, err = unix.FcntlInt(in.Fd(), unix.F_SETPIPE_SZ, wide)
	require.NoError(t, err)
	began := time.Now()
	job.Stdout = in
	require.NoError(t, errors.Join(job.Start(), in.Close()))
	for moved := int64(1); moved != 0; {
		moved, _ = unix.Splice(int(out.Fd()), nil, int(null.Fd()), nil, wide, 0)
	}
	require.NoError(t, job.Wait())
	return time.Since(began)
}

func TestLoudJob(t *testing.T) {
	h := rig.New(t)
	h.Write("chunk", strings.Repeat("a line of output, about as long as a real one is, with a number: 12345\n", 1<<20)[:64<<20])
	// Into a file, cat has the kernel copy, and writes nothing itself. Most programs write as dd does.
	for _, printer := range []string{"dd if=chunk bs=64k status=none", "cat chunk"} {
		job := "for i in $(seq 32); do " + printer + "; done"
		var plain, piped, capped, whole samples
		for range 7 {
			plain = append(plain, timed(t, command(h, "sh", "-c", job+" > plain")))
			require.NoError(t, os.Remove(filepath.Join(h.Work, "plain")))
			piped = append(piped, intoAnEmptyPipe(t, command(h, "sh", "-c", job)))
			for more, into := range map[string]*samples{"": &capped, "log_cap: 4GiB": &whole} {
				h.Configure(more)
				got := h.Done(h.Run("--", "sh", "-c", job))
				*into = append(*into, got.Outcome.EndedAt.Sub(got.Outcome.StartedAt))
				require.NoError(t, os.Remove(got.Log))
			}
		}
		// Writing gigabytes to fresh memory is noisy, so the best run says more than the median.
		row("2 GiB from "+printer+", best of 7", fmt.Sprintf("redirect %s | pipe to nowhere %s | Rouse %s | Rouse with log_cap: 4GiB %s", ms(plain.at(0)), ms(piped.at(0)), ms(capped.at(0)), ms(whole.at(0))))
	}

	large := h.Done(h.Run("--", "cat", "chunk")).ID
	row("logs of 64 MiB, masked", repeat(3, starter(h, "logs", string(large))))
}

func TestCommands(t *testing.T) {
	h := rig.New(t)
	h.Work = repository(t, 5_000)
	id := string(h.Done(h.Run("--session", "s", "--", "seq", "1000")).ID)
	for _, args := range [][]string{{"--version"}, {"show", id}, {"logs", id}, {"list"}, {"inbox"}, {"session", "set", "s", "doc=a"}} {
		row("starter "+strings.Replace(strings.Join(args, " "), id, "ID", 1), repeat(41, starter(h, args...)))
	}
	row("starter run --wait -- true", repeat(41, starter(h, "run", "--wait", "--", "true")))
	row("starter accept", repeat(15, func() time.Duration {
		latch := h.Latch()
		held := h.Run("--apply", "true", "--shell", latch.Wait())
		h.Write("edited", string(held))
		latch.Open()
		h.Done(held)
		return starter(h, "accept", string(held))()
	}))
	for name, size := range map[string]int{"a short": 50, "a 1 MB": 1 << 20} {
		event := fmt.Sprintf(`{"hook_event_name":"UserPromptSubmit","session_id":"s","prompt":%q}`, strings.Repeat("x", size))
		row("starter hook, "+name+" prompt", repeat(41, hook(h, event)))
	}
	call := mcpServer(t, h)
	row("MCP show", repeat(41, call("show", fmt.Sprintf(`{"id":%q}`, id))))
	run := call("run", fmt.Sprintf(`{"argv":["true"],"dir":%q}`, h.Work))
	row("MCP run", repeat(41, func() time.Duration {
		defer time.Sleep(50 * time.Millisecond)
		return run()
	}))
}
