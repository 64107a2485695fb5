package inherit

import (
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

var resources = map[string]int{
	"CPU time": unix.RLIMIT_CPU, "file size": unix.RLIMIT_FSIZE, "data size": unix.RLIMIT_DATA, "stack size": unix.RLIMIT_STACK,
	"core size": unix.RLIMIT_CORE, "processes": unix.RLIMIT_NPROC, openFiles: unix.RLIMIT_NOFILE,
	"locked memory": unix.RLIMIT_MEMLOCK, "address space": unix.RLIMIT_AS,
}

// mostProcesses is the highest limit on processes that the kernel lets this user set.
func mostProcesses() uint64 {
	name := "kern.maxprocperuid"
	if os.Geteuid() == 0 {
		name = "kern.maxproc"
	}
	most, err := unix.SysctlUint32(name)
	if err != nil {
		return unix.RLIM_INFINITY
	}
	return uint64(most)
}

func nice() int {
	priority, _ := unix.Getpriority(unix.PRIO_PROCESS, 0)
	return priority
}

func (s *Settings) readScheduling() { s.Nice = new(nice()) }

func (s Settings) assumeScheduling() []string { return s.assumeNice() }

// unblockSignals makes the system call itself, since Go has no wrapper for it on macOS.
func unblockSignals() {
	const setMask = 3
	var none uint32
	_, _, _ = syscall.RawSyscall(syscall.SYS___PTHREAD_SIGMASK, setMask, uintptr(unsafe.Pointer(&none)), 0)
}

// readContext names the process's coalition, which it shares with all that descends
// from one app, service or SSH login. macOS grants Documents and the keychain by app
// and by login, so a job that a worker from elsewhere started could be refused them.
func (o *Origin) readContext() {
	// These are PROC_INFO_CALL_PIDINFO, PROC_PIDCOALITIONINFO and struct proc_pidcoalitioninfo.
	const aboutProcess, coalitions = 2, 20
	var info struct {
		resource uint64
		_        [4]uint64
	}
	_, _, _ = syscall.Syscall6(syscall.SYS_PROC_INFO, aboutProcess, uintptr(os.Getpid()), coalitions, 0, uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	o.Context = fmt.Sprint(info.resource)
}
