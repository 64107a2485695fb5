package supervisor

import (
	"encoding/binary"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// zombie is SZOMB in sys/proc.h.
	zombie = 5
	// startUnit is the unit of a process's start time.
	startUnit = time.Nanosecond
)

func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

// environment returns a process's arguments and variables, each ended by NUL. For
// Apple's own programs it has only the arguments.
func environment(pid int) []byte {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid)
	return raw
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

// Arguments returns a process's program and arguments. The kernel refuses them for another user's process.
func Arguments(pid int) []string {
	// It gives a count, the program's path, then the arguments.
	raw := environment(pid)
	if len(raw) <= 4 {
		return nil
	}
	_, padded, _ := strings.Cut(string(raw[4:]), "\x00")
	// An argument may be empty, and the variables follow the last one.
	words := strings.Split(strings.TrimLeft(padded, "\x00"), "\x00")
	return words[:min(len(words), int(binary.NativeEndian.Uint32(raw)))]
}
