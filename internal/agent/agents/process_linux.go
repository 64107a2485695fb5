package agents

import (
	"bytes"
	"fmt"
	"os"
	"strings"
)

func readProcess(pid int) (process, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return process{}, err
	}
	p := process{pid: pid}
	var state string
	// The program's name, in brackets, may itself hold spaces and brackets.
	if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &p.parent); err != nil {
		return process{}, err
	}
	argv, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	p.argv = strings.Split(strings.TrimRight(string(argv), "\x00"), "\x00")
	return p, err
}
