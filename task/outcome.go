package task

import (
	"fmt"
	"time"
)

// OutcomeKind says how a job ended.
type OutcomeKind string

// The ways in which a job can end.
const (
	Succeeded  OutcomeKind = "succeeded"
	Failed     OutcomeKind = "failed"
	Killed     OutcomeKind = "killed" // by a signal that Rouse did not send, or with the agent that ran it
	Cancelled  OutcomeKind = "cancelled"
	TimedOut   OutcomeKind = "timed_out"
	NotStarted OutcomeKind = "not_started"
	Ended      OutcomeKind = "ended" // an adopted process or a followed job whose own exit code is not known
	Lost       OutcomeKind = "lost"  // its supervisor vanished, as in a reboot
)

// Outcome is how a job ended.
type Outcome struct {
	Kind OutcomeKind `json:"kind"`
	// ExitCode is the job's own code, or 128 plus the signal that ended it. It
	// is nil for a job that never ran or was lost.
	ExitCode *int   `json:"exit_code,omitempty"`
	Signal   string `json:"signal,omitempty"`
	// Detail gives the cause, or what else the person should know.
	Detail string `json:"detail,omitempty"`
	// Cause is the line of a failed job's output that best says why, masked. It is
	// the job's own text, so it is never part of a wake or a hook's context.
	Cause     string    `json:"cause,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	// LeftRunning is set if processes that the job had started still ran when it ended.
	LeftRunning *LeftRunning `json:"left_running,omitempty"`
	// Forced is set if Rouse stopped the job and had to use SIGKILL.
	Forced bool `json:"forced,omitempty"`
	// OutOfMemory is set if the job failed because the kernel killed it, or one of its processes, for lack of memory.
	OutOfMemory bool `json:"out_of_memory,omitempty"`
	// NoTerminal is set if the job's last lines say that it asked for input, which it has no terminal for.
	NoTerminal bool `json:"no_terminal,omitempty"`
}

// LeftRunning is what a job left behind.
type LeftRunning struct {
	Count int `json:"count"`
	// First lists up to MaxLeftNamed of the processes, parents first.
	First []NamedProcess `json:"first"`
}

// MaxLeftNamed is how many of the processes that a job left are named.
const MaxLeftNamed = 5

// NamedProcess is a process with the name of its program.
type NamedProcess struct {
	PID  int    `json:"pid"`
	Name string `json:"name"`
}

// String gives the ID and the name.
func (p NamedProcess) String() string { return fmt.Sprintf("%d (%s)", p.PID, p.Name) }

// String gives the outcome in a few words, none of them from the job, with what
// would make its kind alone misleading.
func (o Outcome) String() string {
	switch {
	case o.Forced:
		return o.Brief() + ", and ended with SIGKILL"
	case o.NoTerminal && o.LeftRunning == nil:
		return o.Brief() + " for want of a terminal"
	case o.LeftRunning == nil:
		return o.Brief()
	case o.LeftRunning.Count == 1:
		return o.Brief() + ", with 1 process still running"
	default:
		return fmt.Sprintf("%s, with %d processes still running", o.Brief(), o.LeftRunning.Count)
	}
}

// Brief gives only the kind and the exit code, for a column of a table.
func (o Outcome) Brief() string {
	if o.OutOfMemory {
		return "ran out of memory"
	}
	switch o.Kind {
	case Succeeded, Failed:
		if o.ExitCode == nil {
			return string(o.Kind)
		}
		return fmt.Sprintf("%s (exit %d)", o.Kind, *o.ExitCode)
	case Killed:
		if o.Signal == "" {
			return string(o.Kind)
		}
		return "killed by " + o.Signal
	case TimedOut:
		return "timed out"
	case NotStarted:
		return "not started"
	default:
		return string(o.Kind)
	}
}

// Elapsed is how long the job ran, rounded for reading. It is zero if unknown.
func (o Outcome) Elapsed() Duration {
	if o.StartedAt.IsZero() || o.EndedAt.IsZero() {
		return 0
	}
	elapsed := o.EndedAt.Sub(o.StartedAt)
	if elapsed < time.Second {
		return Duration(max(elapsed.Round(time.Millisecond), time.Millisecond))
	}
	return Duration(elapsed.Round(time.Second))
}

// FailuresFirst orders ended tasks so that those that need attention lead.
func FailuresFirst(a, b Task) int {
	rank := func(t Task) int {
		if t.Outcome != nil && t.Outcome.Kind == Succeeded {
			return 1
		}
		return 0
	}
	return rank(a) - rank(b)
}
