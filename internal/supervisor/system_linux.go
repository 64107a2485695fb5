package supervisor

import (
	"bytes"
	"context"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse/rouse/task"
)

// adoptOrphans keeps a child that outlives its parent inside our tree.
func adoptOrphans() bool { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil }

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
}

// environment returns the variables that a process started with, each ended by NUL.
func environment(pid int) []byte {
	environ, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return environ
}

func listProcesses() []process {
	entries, _ := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := findProcess(pid); ok {
				all = append(all, p)
			}
		}
	}
	return all
}

// Places in /proc/PID/stat, counted from the field after the name.
const (
	statState   = 0
	statParent  = 1
	statSession = 3
	statThreads = 17
	statStart   = 19
	statExit    = 49
)

func readStat(pid int) (name string, fields []string) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name may hold spaces and brackets of its own.
	open, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if open < 0 || end < open {
		return "", nil
	}
	return string(stat[open+1 : end]), strings.Fields(string(stat[end+1:]))
}

func findProcess(pid int) (process, bool) {
	name, fields := readStat(pid)
	if len(fields) <= statStart {
		return process{}, false
	}
	p := process{pid: pid, name: name}
	p.parent, _ = strconv.Atoi(fields[statParent])
	p.session, _ = strconv.Atoi(fields[statSession])
	p.start, _ = strconv.ParseUint(fields[statStart], 10, 64)
	// A process whose main thread has ended looks like a zombie while the others run.
	return p, fields[statState] != "Z" || fields[statThreads] != "1"
}

// awaitHangUp returns when a FIFO has no writer left. The runtime's poller
// waits, so a thousand jobs cost no thousand threads.
func awaitHangUp(ctx context.Context, fifo *os.File) {
	defer context.AfterFunc(ctx, func() { _ = fifo.SetReadDeadline(time.Now()) })()
	_, _ = fifo.Read(make([]byte, 1))
}

func inspect(pid int) task.Spec {
	proc := "/proc/" + strconv.Itoa(pid)
	var spec task.Spec
	argv, _ := os.ReadFile(proc + "/cmdline")
	spec.Argv = strings.Split(strings.TrimRight(string(argv), "\x00"), "\x00")
	spec.Dir, _ = os.Readlink(proc + "/cwd")
	if info, err := os.Stat(proc + "/fd/1"); err == nil && info.Mode().IsRegular() {
		spec.TailFile, _ = os.Readlink(proc + "/fd/1")
	}
	return spec
}

// watchStatus returns what gives a stranger's exit status once it has ended, or
// nil. A zombie shows it in /proc; Linux 6.15 also keeps it for a pidfd.
func watchStatus(stranger task.Process) func() *syscall.WaitStatus {
	stat := func() (fields []string, same bool) {
		_, fields = readStat(stranger.PID)
		return fields, len(fields) > statExit && fields[statStart] == strconv.FormatUint(stranger.Start, 10)
	}
	pidfd, err := unix.PidfdOpen(stranger.PID, 0)
	// Only a look after the open shows whose pidfd it is.
	_, held := stat()
	return func() *syscall.WaitStatus {
		if fields, same := stat(); same {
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
