package crash

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

// The jobs are dispatched at once, share a workspace, and end at once.
func TestManyJobsAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.For(t)
	repo.Repo(map[string]string{"main.go": "package main\n"})
	require.NoError(t, syscall.Mkfifo(w.Path("barrier"), 0o600))
	barrier, err := os.OpenFile(w.Path("barrier"), os.O_RDWR, 0)
	require.NoError(t, err)
	defer barrier.Close()
	w.Must("daemon", "start")

	began := time.Now()
	for range *jobsFlag {
		j := w.newJob(plan{})
		script := fmt.Sprintf("cd '%s'; echo >> runs; echo %[2]s began; exec < '%s'; : > at-job; read _; echo %[2]s ended; : > ended", j.dir, j.id, barrier.Name())
		j.command = []string{"run", "--id", string(j.id), "--dir", repo.Work, "--", "/bin/sh", "-c", script}
		w.launch(j)
	}
	w.people.Wait()
	t.Logf("%d dispatched after %s", *jobsFlag, time.Since(began))
	notRunning := func() int { return len(slices.DeleteFunc(w.all(), func(j *job) bool { return j.isAt(inJob) })) }
	w.drains(notRunning)
	require.Zero(t, notRunning())
	t.Logf("all running after %s", time.Since(began))

	ended := time.Now()
	require.NoError(t, barrier.Close())
	found := w.requireKept()
	require.Equal(t, *jobsFlag, found.outcomes[task.Succeeded])
	var delays []time.Duration
	for _, j := range w.all() {
		delays = append(delays, w.awaitResult(j).at.Sub(ended))
	}
	t.Logf("notices after the end: median %s, last %s", percentile(delays, 50), percentile(delays, 100))
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.WorkerPID()))
	t.Logf("worker: %s", strings.Fields(regexp.MustCompile(`VmHWM:.*`).FindString(string(status))))
	t.Logf("its log: %v", w.logged())
}

// logged counts the messages in the worker's log.
func (w *world) logged() map[string]int {
	counts := map[string]int{}
	for _, match := range regexp.MustCompile(`"msg":"([^"]*)"(?:.*"[eE]rror":("[^"]{0,90}))?`).FindAllStringSubmatch(w.Read(w.home().Path(home.WorkerLog)), -1) {
		counts[match[1]+match[2]]++
	}
	return counts
}

func percentile(all []time.Duration, p float64) time.Duration {
	return slices.Sorted(slices.Values(all))[int(math.Ceil(p/100*float64(len(all))))-1]
}

// BenchmarkNoticeAfterWorkerKill kills the worker at a random moment around a
// job's exit, and times the notice from that exit. Nothing asks for it.
func BenchmarkNoticeAfterWorkerKill(b *testing.B) {
	for _, when := range []struct {
		name string
		// around kills the worker, and has exit end the job.
		around func(r *rand.Rand, signal func(syscall.Signal), exit func())
	}{
		{"up to 2s before the exit", func(r *rand.Rand, signal func(syscall.Signal), exit func()) {
			signal(syscall.SIGKILL)
			time.Sleep(spell(r, 2*time.Second))
			exit()
		}},
		{"up to 20ms after the exit", func(r *rand.Rand, signal func(syscall.Signal), exit func()) {
			exit()
			time.Sleep(spell(r, 20*time.Millisecond))
			signal(syscall.SIGKILL)
		}},
		{"frozen at the exit", func(r *rand.Rand, signal func(syscall.Signal), exit func()) {
			signal(syscall.SIGSTOP)
			exit()
			time.Sleep(spell(r, 20*time.Millisecond))
			signal(syscall.SIGKILL)
		}},
	} {
		b.Run(when.name, func(b *testing.B) {
			w, r := newWorld(b), seeded()
			var delays []time.Duration
			for b.Loop() {
				j := w.start(plan{}, inJob)
				w.awaitRunning(j)
				worker := w.WorkerPID()
				when.around(r, func(signal syscall.Signal) { w.signal(signal, worker) }, func() {
					j.open(inJob)
					for deadline := time.Now().Add(w.patience); !j.has("ended") && time.Now().Before(deadline); {
						time.Sleep(100 * time.Microsecond)
					}
				})
				notice := w.awaitResult(j)
				delays = append(delays, notice.at.Sub(notice.Task.Outcome.EndedAt))
			}
			found := w.requireKept()
			b.ReportMetric(percentile(delays, 50).Seconds(), "p50-s")
			b.ReportMetric(percentile(delays, 95).Seconds(), "p95-s")
			b.ReportMetric(percentile(delays, 100).Seconds(), "max-s")
			b.ReportMetric(float64(found.repeats), "repeats")
		})
	}
}
