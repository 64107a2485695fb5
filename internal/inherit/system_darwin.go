package inherit

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

var resources = map[string]int{
	"CPU time": unix.RLIMIT_CPU, "file size": unix.RLIMIT_FSIZE, "data size": unix.RLIMIT_DATA, "stack size": unix.RLIMIT_STACK,
	"core size": unix.RLIMIT_CORE, "processes": unix.RLIMIT_NPROC, openFiles: unix.RLIMIT_NOFILE,
	"locked memory": unix.RLIMIT_MEMLOCK, "address space": unix.RLIMIT_AS,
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

func (*Origin) readContext() {}
