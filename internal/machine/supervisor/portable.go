//go:build !linux || portable

// This file is what a system without /proc, a subreaper or pipes that can grow does, which is
// macOS. The build tag `portable` has Linux do the same, so that it can be tested there.

package supervisor

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

const (
	// noticeSeconds is how long the machine stays awake after a job's end, so that the notice can leave it.
	noticeSeconds = "30"
	psPatience    = 10 * time.Second
)

// seesWaits is false, since nothing here tells a server or a timer from a job that hangs.
const seesWaits = false

func lookInto([]process, os.FileInfo) sight { return sight{} }

func adoptOrphans() bool { return false }
func (*output) widen()   {}

// systemProgram finds one of the system's own programs, whatever PATH the worker was given.
func systemProgram(name string) string {
	path, _ := program.Env{"PATH=" + os.Getenv("PATH") + ":/usr/bin:/bin"}.LookPath(name, "/")
	return path
}

// holdOffSleep keeps a Mac from going to sleep for lack of a user, which would freeze the job.
func holdOffSleep() (release func()) {
	caffeinate := systemProgram("caffeinate")
	// With -w it also ends if this process is killed.
	hold := exec.Command(caffeinate, "-i", "-w", strconv.Itoa(os.Getpid()))
	if caffeinate == "" || hold.Start() != nil {
		return func() {}
	}
	return func() {
		if last := exec.Command(caffeinate, "-i", "-t", noticeSeconds); last.Start() == nil {
			go func() { _ = last.Wait() }()
		}
		_, _ = hold.Process.Kill(), hold.Wait()
	}
}

func ps(args ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), psPatience)
	defer cancel()
	out, _ := exec.CommandContext(ctx, systemProgram("ps"), args...).Output()
	return string(out)
}

// cpuTime sums the CPU time of the processes. macOS tells it only to programs that use cgo, such as ps.
func cpuTime(tree []process) (total time.Duration, runnable bool) {
	if len(tree) == 0 {
		return 0, false
	}
	var pids []string
	for _, p := range tree {
		pids = append(pids, strconv.Itoa(p.pid))
	}
	for line := range strings.Lines(ps("-o", "state=", "-o", "time=", "-p", strings.Join(pids, ","))) {
		if fields := strings.Fields(line); len(fields) == 2 {
			total, runnable = total+parseClock(fields[1]), runnable || strings.HasPrefix(fields[0], "R")
		}
	}
	return total, runnable
}

// parseClock reads a time as ps prints it: 12:03.45 on macOS, and [1-]00:12:03 on Linux.
func parseClock(clock string) time.Duration {
	var seconds, days float64
	if before, after, ok := strings.Cut(clock, "-"); ok {
		days, _ = strconv.ParseFloat(before, 64)
		clock = after
	}
	for part := range strings.SplitSeq(clock, ":") {
		value, _ := strconv.ParseFloat(part, 64)
		seconds = seconds*60 + value
	}
	return time.Duration((days*24*60*60 + seconds) * float64(time.Second))
}

// Without /proc, neither the files of a process that we did not start nor its exit status can be known.
func inspect(int) task.Spec { return task.Spec{} }

func watchStatus(task.Process) func() *syscall.WaitStatus {
	return func() *syscall.WaitStatus { return nil }
}
