package inherit

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

var resources = map[string]int{
	"CPU time": unix.RLIMIT_CPU, "file size": unix.RLIMIT_FSIZE, "data size": unix.RLIMIT_DATA, "stack size": unix.RLIMIT_STACK,
	"core size": unix.RLIMIT_CORE, "resident size": unix.RLIMIT_RSS, "processes": unix.RLIMIT_NPROC, openFiles: unix.RLIMIT_NOFILE,
	"locked memory": unix.RLIMIT_MEMLOCK, "address space": unix.RLIMIT_AS, "file locks": unix.RLIMIT_LOCKS,
	"pending signals": unix.RLIMIT_SIGPENDING, "message queues": unix.RLIMIT_MSGQUEUE, "priority": unix.RLIMIT_NICE,
	"real-time priority": unix.RLIMIT_RTPRIO, "real-time CPU time": unix.RLIMIT_RTTIME,
}

const (
	oomScoreFile = "/proc/self/oom_score_adj"
	// ioPriorityOfProcess is IOPRIO_WHO_PROCESS in linux/ioprio.h.
	ioPriorityOfProcess = 1
)

// nice undoes the kernel's way of returning a priority as a positive number.
func nice() int {
	priority, _ := unix.Getpriority(unix.PRIO_PROCESS, 0)
	return 20 - priority
}

func (s *Settings) readScheduling() {
	s.Nice = new(nice())
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) == nil {
		for cpu := 0; len(s.CPUs) < set.Count(); cpu++ {
			if set.IsSet(cpu) {
				s.CPUs = append(s.CPUs, cpu)
			}
		}
	}
	if priority, _, errno := unix.Syscall(unix.SYS_IOPRIO_GET, ioPriorityOfProcess, 0, 0); errno == 0 {
		s.IOPriority = new(int(priority))
	}
	text, _ := os.ReadFile(oomScoreFile)
	if score, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
		s.OOMScore = &score
	}
}

func (s Settings) assumeScheduling() (unmet []string) {
	own := Current()
	unmet = s.assumeNice()
	if s.CPUs != nil && !slices.Equal(s.CPUs, own.CPUs) {
		var set unix.CPUSet
		for _, cpu := range s.CPUs {
			set.Set(cpu)
		}
		if unix.SchedSetaffinity(0, &set) != nil {
			unmet = append(unmet, "CPU set")
		}
	}
	differs := func(wanted, own *int) bool { return wanted != nil && own != nil && *wanted != *own }
	if differs(s.IOPriority, own.IOPriority) {
		if _, _, errno := unix.Syscall(unix.SYS_IOPRIO_SET, ioPriorityOfProcess, 0, uintptr(*s.IOPriority)); errno != 0 {
			unmet = append(unmet, "I/O priority")
		}
	}
	if differs(s.OOMScore, own.OOMScore) && os.WriteFile(oomScoreFile, []byte(strconv.Itoa(*s.OOMScore)), 0) != nil {
		unmet = append(unmet, "out-of-memory score")
	}
	return unmet
}

func unblockSignals() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil) }

func (o *Origin) readContext() {
	namespace := func(name string) string {
		target, _ := os.Readlink("/proc/self/ns/" + name)
		return target
	}
	groups, _ := os.Getgroups()
	policy, _, _ := unix.Syscall(unix.SYS_SCHED_GETSCHEDULER, 0, 0, 0)
	// This argument asks for the personality without changing it.
	personality, _, _ := unix.Syscall(unix.SYS_PERSONALITY, 0xffffffff, 0, 0)
	o.Context = fmt.Sprint(os.Getgid(), groups, policy, personality, namespace("mnt"), namespace("net"), namespace("user"))
	noNewPrivileges, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0)
	o.PIDNamespace, o.NoNewPrivileges = namespace("pid"), noNewPrivileges == 1
}
