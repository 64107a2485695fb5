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
		words := strings.FieldsFunc(string(raw[4:]), func(r rune) bool { return r == 0 })
		if count := int(binary.NativeEndian.Uint32(raw)); count < len(words) {
			p.argv = words[1 : 1+count]
		}
	}
	return p, nil
}
