package supervisor

import (
	"bytes"
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// adoptOrphans keeps a child that outlives its parent inside our tree.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// widenPipe lets a job that prints fast run ahead of the copy to the log.
func widenPipe(pipe *os.File, size int) {
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, size) })
	}
}

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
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
)

func findProcess(pid int) (process, bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name may hold spaces and brackets of its own.
	open, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[end+1:]))
	if open < 0 || len(fields) <= statStart {
		return process{}, false
	}
	p := process{pid: pid, name: string(stat[open+1 : end])}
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
