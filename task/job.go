package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Call is a job that is not a command. Exactly one of its first four fields is set.
type Call struct {
	// Job names a job of the product's own app, which also has the task's state, apply, wake and notice.
	Job string `json:"job,omitempty"`
	// Function names a Go function of the host.
	Function string `json:"function,omitempty"`
	// Activity and Workflow name what any worker, in any language, has
	// registered on the queue that Spec.On names.
	Activity string `json:"activity,omitempty"`
	Workflow string `json:"workflow,omitempty"`
	// Input is the one argument, if there is one. A task does not show that of a
	// job, or one of over 64 KiB, since only the store has those.
	Input json.RawMessage `json:"input,omitempty"`
	// Attempts, above 1, lets a job, a function or an activity run again after a
	// failure or a crash. Set it only if that is safe.
	Attempts int `json:"attempts,omitempty"`
	// Heartbeat is how long a job or an activity may be silent before it counts as lost.
	// Without it, a crash shows only at the task's time-out.
	Heartbeat Duration `json:"heartbeat,omitempty"`
}

// MaxCarriedInputBytes is the limit on an input that travels with its task, through Temporal.
const MaxCarriedInputBytes = 64 << 10

// ResultNotKept is in the outcome's detail when a call's result was dropped.
const ResultNotKept = "Its result is not kept, as it is not JSON or text of up to 16 KiB: return a reference to it."

// Name is what the call calls.
func (c Call) Name() string { return cmp.Or(c.Job, c.Function, c.Activity, c.Workflow) }

func (c Call) validate() error {
	const maxAttempts = 100
	maxInputBytes := MaxCarriedInputBytes
	if c.Job != "" || c.Function != "" {
		maxInputBytes = MaxExactResultBytes
	}
	switch {
	case c.Job+c.Function+c.Activity+c.Workflow != c.Name() || c.Name() == "":
		return errors.New("a call needs exactly one of job, function, activity and workflow")
	case strings.HasPrefix(c.Name(), "rouse."):
		return fmt.Errorf("%s is a step of Rouse's own, not a job", c.Name())
	case len(c.Input) > maxInputBytes:
		return fmt.Errorf("the call's input is %d bytes, over the limit of %d: pass a reference to it", len(c.Input), maxInputBytes)
	case c.Input != nil && !json.Valid(c.Input):
		return errors.New("the call's input is not JSON")
	case c.Attempts < 0 || c.Attempts > maxAttempts:
		return fmt.Errorf("attempts must be from 1 to %d", maxAttempts)
	}
	return ValidateName("the call", c.Name())
}

// Process is a job that was already running when it was adopted.
type Process struct {
	PID int `json:"pid"`
	// Start tells it from a later process with the same PID.
	Start uint64 `json:"start"`
	// Followed is set for an agent's own background job. PID is then 0 if its process could not be seen.
	Followed *Followed `json:"followed,omitempty"`
}

// Placement is the one machine that may run a task's command.
type Placement struct {
	// Queue is polled by that machine alone.
	Queue string `json:"queue"`
	// Job is the job's ID there, when the machine was picked from a pool. It
	// keeps apart the tasks of different homes.
	Job ID `json:"job,omitempty"`
	// Key is the machine's public key. Sealed is the true command and the named
	// variables, encrypted to it, so that Temporal's history holds neither.
	Key    []byte `json:"key,omitempty"`
	Sealed []byte `json:"sealed,omitempty"`
}

// JobID is the ID under which the runner knows the job.
func (t Task) JobID() ID {
	if t.Placement != nil && t.Placement.Job != "" {
		return t.Placement.Job
	}
	return t.ID
}

// DefaultPatience is the default of Spec.Patience.
const DefaultPatience = Duration(time.Minute)

// CommandLine gives the job for reading, not for a shell, with argv in place of the spec's own.
func (s Spec) CommandLine(argv []string) string {
	if s.Call != nil {
		return s.Call.Name()
	}
	if !s.Shell {
		argv = slices.Clone(argv)
		for i, arg := range argv {
			if arg == "" || strings.ContainsAny(arg, " \t\n") {
				argv[i] = "'" + arg + "'"
			}
		}
	}
	return strings.Join(argv, " ")
}
