package task

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/rouse/rouse/envelope"
)

// DefaultGrace is the default of Spec.Grace.
const DefaultGrace = Duration(5 * time.Second)

// DefaultStall is the default of Spec.Stall.
const DefaultStall = Duration(10 * time.Minute)

// StallOrDefault returns how long the job may be idle, or 0 if that is never reported.
func (s Spec) StallOrDefault() Duration {
	if s.NoStall {
		return 0
	}
	return cmp.Or(s.Stall, DefaultStall)
}

// TailPath returns TailFile as seen from outside the job's directory, or "" if there is none.
func (s Spec) TailPath() string {
	if s.TailFile == "" || filepath.IsAbs(s.TailFile) {
		return s.TailFile
	}
	return filepath.Join(s.Dir, s.TailFile)
}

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
	// Stall is how long a command may print nothing and use no CPU before that is
	// reported. Default: DefaultStall, and a job that is seen to wait is not reported.
	// NoStall turns the report off.
	Stall   Duration `json:"stall,omitempty"`
	NoStall bool     `json:"no_stall,omitempty"`
	// WakeOn is a regular expression. The first line of output that it matches is reported, and the job goes on.
	WakeOn string `json:"wake_on,omitempty"`
	// After lists the tasks that must succeed before the job starts.
	After []ID `json:"after,omitempty"`
	// On is the task queue that runs the job. All else stays on the workflow's.
	On string `json:"on,omitempty"`
	// Patience is how long that queue, or the machine that has the job, may go
	// without a worker. Default: DefaultPatience. It is also how long a product's
	// app, its state or an apply's address may be away. Default for those: 5m.
	Patience Duration `json:"on_timeout,omitempty"`
	// Env names the caller's variables that go with a command to another machine.
	Env []string `json:"env,omitempty"`
	// TailFile is a log that the job writes by itself; the tail is read from it.
	TailFile string `json:"tail_file,omitempty"`
	// Owner is whose task it is, in a product with many users.
	Owner Owner `json:"owner,omitempty"`
	// Meta is the caller's own small data. Rouse keeps it, and never reads it.
	Meta json.RawMessage `json:"meta,omitempty"`
	// Seen has the values that the input was made from, for keys in Contract.Depends and
	// Contract.Requires. They are the baseline of those keys. A task keeps only their digests.
	Seen map[string]json.RawMessage `json:"seen,omitempty"`
	// Refreshed is set by Rouse on a run that it started for Contract.Refresh.
	Refreshed *Refreshed `json:"refreshed,omitempty"`
	// NotRefreshed is Rouse's reason why a job whose kind has refresh is not run again.
	NotRefreshed string `json:"not_refreshed,omitempty"`
	// Replace cancels the older jobs that Contract.Key overtakes, before this one starts.
	Replace  bool     `json:"replace,omitempty"`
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
	// worker it is a shell line or an HTTP address, or "app" for a job in the app.
	Apply string `json:"apply,omitempty"`
	// SafeToRepeat lets an apply whose end is not known be made again, with the values that were checked
	// for its first try. Set it only if the apply compares those values, or knows a task that it has applied.
	SafeToRepeat bool `json:"safe_to_repeat,omitempty"`
	// Target names what Apply writes to. See Task.Targets for the default.
	Target string `json:"target,omitempty"`
}

// Owner names one user of a product.
type Owner string

// Digest stands for the owner where the name is too long, or is not to be kept.
func (o Owner) Digest() string { return string(envelope.Sum([]byte(o))[:32]) }
