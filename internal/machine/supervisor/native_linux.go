//go:build !portable

package supervisor

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse/rouse/task"
)

// statExit is the place of a zombie's exit status in /proc/PID/stat.
const statExit = 49

// adoptOrphans keeps a child that outlives its parent inside our tree.
func adoptOrphans() bool { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil }

// holdOffSleep leaves sleep to the desktop's own settings.
func holdOffSleep() (release func()) { return func() {} }

// environment returns the variables that a process started with, each ended by NUL.
func environment(pid int) []byte { return readProc(pid, "environ") }

// cpuTime sums the CPU time of the processes, and of the children that they and we have collected.
func cpuTime(tree []process) (total time.Duration, runnable bool) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage)
	total = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	for _, p := range tree {
		if _, fields := readStat(p.pid); len(fields) > statStart {
			runnable = runnable || fields[statState] == "R"
			for _, field := range fields[statTimes : statTimes+4] {
				ticks, _ := strconv.Atoi(field)
				total += time.Duration(ticks) * startUnit
			}
		}
	}
	return total, runnable
}

func inspect(pid int) task.Spec {
	proc := "/proc/" + strconv.Itoa(pid)
	spec := task.Spec{Argv: Arguments(pid)}
	spec.Dir, _ = os.Readlink(proc + "/cwd")
	if info, err := os.Stat(proc + "/fd/1"); err == nil && info.Mode().IsRegular() {
		spec.TailFile, _ = os.Readlink(proc + "/fd/1")
	}
	return spec
}

// watchStatus returns what gives an adopted process's exit status once it has ended, or
// nil. A zombie shows it in /proc; Linux 6.15 also keeps it for a pidfd.
func watchStatus(adopted task.Process) func() *syscall.WaitStatus {
	stat := func() (fields []string, same bool) {
		_, fields = readStat(adopted.PID)
		return fields, len(fields) > statExit && fields[statStart] == strconv.FormatUint(adopted.Start, 10)
	}
	pidfd, err := unix.PidfdOpen(adopted.PID, 0)
	// Only a look after the open shows whose pidfd it is.
	_, held := stat()
	// To whoever may not look into the process, /proc shows every status as 0.
	_, denied := os.Readlink("/proc/" + strconv.Itoa(adopted.PID) + "/cwd")
	if errors.Is(denied, fs.ErrNotExist) && syscall.Kill(adopted.PID, 0) == nil {
		// It is our own, and has ended already.
		denied = nil
	}
	return func() *syscall.WaitStatus {
		// A pidfd has the status only once the parent has collected the process.
		for deadline := time.Now().Add(adoptedPoll); denied != nil && time.Now().Before(deadline); time.Sleep(treePoll) {
			if _, same := stat(); !same {
				break
			}
		}
		if fields, same := stat(); same && denied == nil {
			code, _ := strconv.Atoi(fields[statExit])
			return new(syscall.WaitStatus(code))
		}
		info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
		if err != nil || !held || unix.IoctlPidfdInfo(pidfd, &info) != nil || info.Mask&unix.PIDFD_INFO_EXIT == 0 {
			return nil
		}
		return new(syscall.WaitStatus(info.Exit_code))
	}
}
