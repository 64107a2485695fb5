package supervisor

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"
)

// startUnit is the unit of a process's start and CPU times.
const startUnit = 10 * time.Millisecond

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
}

func readProc(pid int, name string) []byte {
	content, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return content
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
	statTimes   = 11
	statThreads = 17
	statStart   = 19
)

func readStat(pid int) (name string, fields []string) {
	stat := readProc(pid, "stat")
	// The name may hold spaces and brackets of its own.
	open, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if open < 0 || end < open {
		return "", nil
	}
	return string(stat[open+1 : end]), strings.Fields(string(stat[end+1:]))
}

func findProcess(pid int) (process, bool) {
	name, fields := readStat(pid)
	if len(fields) <= statStart {
		return process{}, false
	}
	p := process{pid: pid, name: name}
	p.parent, _ = strconv.Atoi(fields[statParent])
	p.session, _ = strconv.Atoi(fields[statSession])
	p.start, _ = strconv.ParseUint(fields[statStart], 10, 64)
	// A process whose main thread has ended looks like a zombie while the others run.
	return p, fields[statState] != "Z" || fields[statThreads] != "1"
}

// Arguments returns a process's program and arguments.
func Arguments(pid int) []string {
	return strings.Split(strings.TrimRight(string(readProc(pid, "cmdline")), "\x00"), "\x00")
}
