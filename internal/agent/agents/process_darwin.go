package agents

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

func readProcess(pid int) (process, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, err
	}
	p := process{pid: pid, parent: int(info.Eproc.Ppid)}
	// The kernel gives a count, the program's path, then the arguments. It
	// refuses for other users' processes, which are not the caller's agent.
	if raw, err := unix.SysctlRaw("kern.procargs2", pid); err == nil && len(raw) > 4 {
		_, padded, _ := strings.Cut(string(raw[4:]), "\x00")
		// An argument may be empty, and the variables follow the last one.
		words := strings.Split(strings.TrimLeft(padded, "\x00"), "\x00")
		p.argv = words[:min(len(words), int(binary.NativeEndian.Uint32(raw)))]
	}
	return p, nil
}
