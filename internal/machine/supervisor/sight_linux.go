//go:build !portable

package supervisor

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// seesWaits says that lookInto can tell a server or a timer from a job that hangs.
const seesWaits = true

// lookInto reads from /proc what the processes are doing. stream is the job's stdin, or nil.
func lookInto(tree []process, stream fs.FileInfo) (seen sight) {
	sockets := map[string]bool{}
	for _, p := range tree {
		var read, written int64
		_, _ = fmt.Sscanf(string(readProc(p.pid, "io")), "rchar: %d\nwchar: %d", &read, &written)
		seen.moved += read + written
		seen.waits = seen.waits || bytes.Contains(readProc(p.pid, "wchan"), []byte("nanosleep"))
		seen.readsInput = seen.readsInput || isReading(p.pid, stream)
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.pid))
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor)
			if inode, ok := strings.CutPrefix(target, "socket:["); ok {
				sockets[strings.TrimSuffix(inode, "]")] = true
			} else if target == "anon_inode:inotify" {
				seen.watches = true
			}
		}
	}
	seen.waits = seen.waits || len(sockets) > 0 && anyListens(sockets)
	return seen
}

// isReading reports whether a process is blocked in a read of the file.
func isReading(pid int, file fs.FileInfo) bool {
	var call, fd int
	if _, err := fmt.Sscanf(string(readProc(pid, "syscall")), "%d 0x%x", &call, &fd); err != nil || call != unix.SYS_READ || file == nil {
		return false
	}
	info, err := os.Stat("/proc/" + strconv.Itoa(pid) + "/fd/" + strconv.Itoa(fd))
	return err == nil && os.SameFile(info, file)
}

// anyListens reports whether one of the sockets, named by inode, waits for whoever calls.
func anyListens(sockets map[string]bool) bool {
	// The fourth column of each table has a socket's state or flags.
	const stateColumn = 3
	for _, table := range []struct {
		name, listening string
		inodeColumn     int
	}{{"tcp", "0A", 9}, {"tcp6", "0A", 9}, {"udp", "07", 9}, {"udp6", "07", 9}, {"unix", "00010000", 6}} {
		rows, _ := os.ReadFile("/proc/net/" + table.name)
		for row := range strings.Lines(string(rows)) {
			if fields := strings.Fields(row); len(fields) > table.inodeColumn && fields[stateColumn] == table.listening && sockets[fields[table.inodeColumn]] {
				return true
			}
		}
	}
	return false
}
