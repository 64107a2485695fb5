package supervisor

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse/rouse/task"
)

// zombie is SZOMB in sys/proc.h.
const zombie = 5

// macOS has no subreaper, and no splice.
func adoptOrphans() bool { return false }
func (*output) pour()    {}

func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

// environment returns a process's arguments and variables, each ended by NUL.
func environment(pid int) []byte {
	strings, _ := unix.SysctlRaw("kern.procargs2", pid)
	return strings
}

func listProcesses() []process {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var all []process
	for i := range infos {
		if p, ok := describe(&infos[i]); ok {
			all = append(all, p)
		}
	}
	return all
}

func findProcess(pid int) (process, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return describe(info)
}

func describe(info *unix.KinfoProc) (process, bool) {
	p := process{
		pid: int(info.Proc.P_pid), parent: int(info.Eproc.Ppid),
		start: uint64(info.Proc.P_starttime.Nano()), name: unix.ByteSliceToString(info.Proc.P_comm[:]),
	}
	p.session, _ = unix.Getsid(p.pid)
	return p, p.pid > 0 && info.Proc.P_stat != zombie
}

// awaitHangUp returns when a FIFO has no writer left. On macOS neither kqueue
// nor poll reports that, so it asks.
func awaitHangUp(ctx context.Context, fifo *os.File) {
	for ctx.Err() == nil {
		if _, err := fifo.Read(make([]byte, 1)); !errors.Is(err, unix.EAGAIN) {
			return
		}
		time.Sleep(treePoll)
	}
}

// macOS tells neither a stranger's files nor its exit status without cgo.
func inspect(int) task.Spec { return task.Spec{} }

func watchStatus(task.Process) func() *syscall.WaitStatus {
	return func() *syscall.WaitStatus { return nil }
}
