package supervisor

import (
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
