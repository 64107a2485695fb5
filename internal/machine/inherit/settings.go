// Package inherit carries what a child process inherits, besides its environment,
// from the caller of `run` to a job that another process starts.
package inherit

import (
	"maps"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Settings are what a process can change in itself and pass on to its children.
// A nil or empty part is not known, and is left as it is.
type Settings struct {
	// Limits holds the resource limits by name.
	Limits map[string]Limit `json:"limits,omitempty"`
	Nice   *int             `json:"nice,omitempty"`
	// CPUs, IOPriority and OOMScore exist only on Linux.
	CPUs       []int `json:"cpus,omitempty"`
	IOPriority *int  `json:"io_priority,omitempty"`
	OOMScore   *int  `json:"oom_score,omitempty"`
}

// Limit is one resource limit.
type Limit struct {
	Soft uint64 `json:"soft"`
	Hard uint64 `json:"hard"`
}

const openFiles = "open files"

// Umask is this process's umask. It is read before any goroutine could create a
// file in the moment that reading it takes.
var Umask = func() int {
	mask := syscall.Umask(0)
	syscall.Umask(mask)
	return mask
}()

// Current returns the settings that this process was started with.
var Current = sync.OnceValue(func() Settings {
	s := Settings{Limits: map[string]Limit{}}
	for name, resource := range resources {
		s.Limits[name] = limitOf(resource)
	}
	s.Limits[openFiles] = firstFileLimit()
	s.readScheduling()
	return s
})

// limitOf returns as much of a limit as this process can use. Every process on a
// Mac starts with a hard limit on processes that it can neither reach nor set again.
func limitOf(resource int) Limit {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(resource, &limit)
	return clamped(resource, Limit{Soft: limit.Cur, Hard: limit.Max})
}

func setLimit(resource int, limit Limit) error {
	// macOS clamps by itself. Doing it here makes the portable build on Linux behave alike.
	limit = clamped(resource, limit)
	return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit.Soft, Max: limit.Hard})
}

// clamped returns what the kernel keeps of a limit that is set. macOS lowers both
// limits on processes to its own maximum, and reports no error.
func clamped(resource int, limit Limit) Limit {
	if resource != unix.RLIMIT_NPROC {
		return limit
	}
	most := mostProcesses()
	return Limit{Soft: min(limit.Soft, most), Hard: min(limit.Hard, most)}
}

// firstFileLimit returns the limit on open files as it was before Go raised it at
// the start. Go has no call for that, but Exec puts it back, even when it fails.
func firstFileLimit() Limit {
	raised := limitOf(syscall.RLIMIT_NOFILE)
	defer func() { _ = setLimit(syscall.RLIMIT_NOFILE, raised) }()
	_ = syscall.Exec("", nil, nil)
	return limitOf(syscall.RLIMIT_NOFILE)
}

// canBecome reports whether a process with these settings can take on the others
// without privileges, which raising a hard limit or a priority would need.
func (s Settings) canBecome(other Settings) bool {
	for name, limit := range other.Limits {
		if limit.Hard > s.Limits[name].Hard {
			return false
		}
	}
	atLeast := func(wanted, own *int) bool { return wanted == nil || own == nil || *wanted >= *own }
	return atLeast(other.Nice, s.Nice) && atLeast(other.OOMScore, s.OOMScore)
}

// SafeToAssume reports whether this process can take on the settings and go on with
// its own work. They may then differ from its own only in the soft limit on open files.
func (s Settings) SafeToAssume() bool {
	own := Current()
	for name, limit := range s.Limits {
		if limit.Hard != own.Limits[name].Hard || (limit.Soft != own.Limits[name].Soft && name != openFiles) {
			return false
		}
	}
	same := func(wanted, own *int) bool { return wanted == nil || own == nil || *wanted == *own }
	return same(s.Nice, own.Nice) && same(s.IOPriority, own.IOPriority) && same(s.OOMScore, own.OOMScore) &&
		(s.CPUs == nil || slices.Equal(s.CPUs, own.CPUs))
}

// Assume gives this process the settings, and names those that it could not take
// on. Its children also get every signal unblocked and with its default action.
// Linux keeps some of this for each thread, so the calling goroutine is locked to
// its thread, and must be the one that starts the child.
func (s Settings) Assume() (unmet []string) {
	runtime.LockOSThread()
	// Go leaves these ignored if they were. One that is caught has its default action in a child.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGCONT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	unblockSignals()
	// The priority comes first, since one of the limits may forbid it.
	unmet = s.assumeScheduling()
	for _, name := range slices.Sorted(maps.Keys(s.Limits)) {
		resource, known := resources[name]
		if !known {
			continue
		}
		wanted, own := s.Limits[name], limitOf(resource)
		// Until the limit on open files has been set, Go would change it in a child.
		if (wanted == own && name != openFiles) || setLimit(resource, wanted) == nil {
			continue
		}
		if setLimit(resource, Limit{Soft: min(wanted.Soft, own.Hard), Hard: own.Hard}) != nil || wanted.Soft > own.Hard {
			unmet = append(unmet, "limit on "+name)
		}
	}
	return unmet
}

func (s Settings) assumeNice() (unmet []string) {
	if s.Nice != nil && *s.Nice != nice() && syscall.Setpriority(syscall.PRIO_PROCESS, 0, *s.Nice) != nil {
		return []string{"priority"}
	}
	return nil
}
