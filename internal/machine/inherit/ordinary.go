package inherit

import (
	"maps"

	"golang.org/x/sys/unix"
)

const (
	usualStack = 8 << 20
	// usualOpenFiles is the highest soft limit that macOS takes.
	usualOpenFiles = 10240
	// usualOOMScore is what systemd gives a user's terminals.
	usualOOMScore = 200
	// mostCPUs is the size of a CPU set. The kernel leaves out those that are missing or forbidden.
	mostCPUs = 1024
)

// Ordinary returns the settings without whatever a shell has tightened. A worker
// serves every caller, so it must not keep those of the one that happened to
// start it. The rest stays, since a job starts fastest if its caller's match.
func (s Settings) Ordinary() Settings {
	s.Limits = maps.Clone(s.Limits)
	for name, limit := range s.Limits {
		switch resources[name] {
		case unix.RLIMIT_CPU, unix.RLIMIT_FSIZE, unix.RLIMIT_DATA, unix.RLIMIT_AS:
			limit = Limit{Soft: unix.RLIM_INFINITY, Hard: unix.RLIM_INFINITY}
		case unix.RLIMIT_NPROC:
			limit.Soft = limit.Hard
		case unix.RLIMIT_NOFILE:
			limit.Soft = min(max(limit.Soft, usualOpenFiles), limit.Hard)
		case unix.RLIMIT_STACK:
			// macOS's own default is a few pages short of the usual size.
			if limit.Soft < usualStack*15/16 {
				limit.Soft = min(usualStack, limit.Hard)
			}
		}
		s.Limits[name] = limit
	}
	s.Nice, s.IOPriority, s.CPUs = new(0), new(0), make([]int, mostCPUs)
	for cpu := range s.CPUs {
		s.CPUs[cpu] = cpu
	}
	if s.OOMScore != nil {
		s.OOMScore = new(min(*s.OOMScore, usualOOMScore))
	}
	return s
}

// Ceiling returns the part of the settings that a worker started with them could
// not raise again: the priority and the hard limits.
func (s Settings) Ceiling() Settings {
	ceiling := Settings{Limits: s.Limits}
	if s.Nice != nil {
		// A worker gives up a priority above the usual one.
		ceiling.Nice = new(max(0, *s.Nice))
	}
	return ceiling
}

// Above reports whether s is looser than other in something and tighter in
// nothing, so that two processes are never each above the other.
func (s Settings) Above(other Settings) bool { return s.canBecome(other) && !other.canBecome(s) }
