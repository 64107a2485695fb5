package task

import "time"

// DefaultGrace is the default of Spec.Grace.
const DefaultGrace = Duration(5 * time.Second)

// GraceOrDefault returns the time between SIGTERM and SIGKILL.
func (s Spec) GraceOrDefault() Duration {
	if s.Grace == nil {
		return DefaultGrace
	}
	return *s.Grace
}

// Spec is what was asked: the job, the state it depends on, and who gets the result.
type Spec struct {
	ID    ID     `json:"id"`
	Title string `json:"title"`
	// Why is the question that the job answers.
	Why  string   `json:"why,omitempty"`
	Argv []string `json:"argv,omitempty"`
	// Shell runs Argv, joined by spaces, as a shell line with pipefail.
	Shell bool `json:"shell,omitempty"`
	// Call is the job, in place of Argv, when that is not a command.
	Call *Call `json:"call,omitempty"`
	// Adopted is set when the command was already running.
	Adopted *Process  `json:"adopted,omitempty"`
	Dir     string    `json:"dir,omitempty"`
	Session SessionID `json:"session,omitempty"`
	Timeout Duration  `json:"timeout,omitempty"`
	// Grace is how long a command that is being stopped has between SIGTERM and
	// SIGKILL. Default: DefaultGrace.
	Grace *Duration `json:"grace,omitempty"`
	// Stall is how long a command may be silent before one notice says so.
	Stall Duration `json:"stall,omitempty"`
	// After lists the tasks that must succeed before the job starts.
	After []ID `json:"after,omitempty"`
	// On is the task queue that runs the job. All else stays on the workflow's.
	On string `json:"on,omitempty"`
	// Patience is how long that queue, or the machine that has the job, may go
	// without a worker. Default: DefaultPatience.
	Patience Duration `json:"on_timeout,omitempty"`
	// Env names the caller's variables that go with a command to another machine.
	Env []string `json:"env,omitempty"`
	// TailFile is a log that the job writes by itself; the tail is read from it.
	TailFile string   `json:"tail_file,omitempty"`
	Contract Contract `json:"contract,omitzero"`
	Delivery Delivery `json:"delivery,omitzero"`
}

// Delivery says what happens to a result besides the notice.
type Delivery struct {
	// Notify picks channels by name. Empty means all.
	Notify []string `json:"notify,omitempty"`
	// Report has a fresh agent put the result in plain words.
	Report bool `json:"report,omitempty"`
	// Wake tells the session that asked.
	Wake bool `json:"wake,omitempty"`
	// Resume lets a session known to be closed be continued headless.
	Resume bool `json:"resume,omitempty"`
	// Apply says how the result is applied, in the applier's terms. For the
	// worker it is a shell line or an HTTP address.
	Apply string `json:"apply,omitempty"`
	// Target names what Apply writes to. See Task.Targets for the default.
	Target string `json:"target,omitempty"`
}
