package task

import (
	"time"

	"github.com/rouse/rouse/envelope"
)

// Task is a spec with everything that has happened to it. It is the workflow's
// input and its result. Parts that do not apply yet are nil.
type Task struct {
	Spec
	Origin Origin `json:"origin,omitempty"`
	// Project names Dir for a person: its repository and its path in there, as in shop/api.
	Project string `json:"project,omitempty"`
	// Checkout is set for a check from starter.
	Checkout *Checkout `json:"checkout,omitempty"`
	// Log is the file that holds the job's whole output, unmasked.
	Log     string   `json:"log,omitempty"`
	State   State    `json:"state"`
	Outcome *Outcome `json:"outcome,omitempty"`
	// Tail is the end of the output as a terminal would show it, with secrets masked.
	Tail string `json:"tail,omitempty"`
	// Result is what the job wrote to ROUSE_RESULT, if it is small text.
	Result string `json:"result,omitempty"`
	// ResultInexact is set when Result was masked, or left out for its size. It is then never applied.
	ResultInexact bool `json:"result_inexact,omitempty"`
	// ResultFile is set for a task with an apply, if the job ran on the machine that applies.
	ResultFile *ResultFile       `json:"result_file,omitempty"`
	Verdict    *envelope.Verdict `json:"verdict,omitempty"`
	Apply      *Apply            `json:"apply,omitempty"`
	Wake       *Wake             `json:"wake,omitempty"`
	Report     *Report           `json:"report,omitempty"`
	// DeadTurns counts the turns of the session that got the result and died before they had answered it.
	DeadTurns int `json:"dead_turns,omitempty"`
	// Notices lists the notices issued so far, with their delivery on each channel.
	Notices []Issued `json:"notices,omitempty"`
	// Waits is set when the job has to wait for other jobs.
	Waits bool `json:"waits,omitempty"`
	// Stalled is set from a notice that the job went quiet until it prints again.
	Stalled bool `json:"stalled,omitempty"`
	// Events lists the news of the job from before its end.
	Events    []Event    `json:"events,omitempty"`
	Placement *Placement `json:"placement,omitempty"`
	// Interrupted says why nothing more may be applied or woken: the task was
	// cancelled, or its workflow was terminated.
	Interrupted string            `json:"interrupted,omitempty"`
	Envelope    envelope.Envelope `json:"envelope,omitempty"`
	CreatedAt   time.Time         `json:"created_at,omitzero"`
	// Workflow is the ID of the task's workflow.
	Workflow string `json:"workflow_id,omitempty"`
	// Queue is the task queue of that workflow. It is empty for a task from
	// starter, which belongs to whichever worker has its state directory.
	Queue string `json:"queue,omitempty"`
	// Asker is set for a task that another workflow dispatched.
	Asker *Asker `json:"asker,omitempty"`
	// FirstRun is the run of the workflow that began the task. A decision on a held result starts another.
	FirstRun string `json:"first_run_id,omitempty"`
	// Revision grows with each record, so that an old one never replaces a newer one.
	Revision int `json:"revision,omitempty"`
	// Run is the run of the workflow that made this record.
	Run string `json:"run_id,omitempty"`
	bookkeeping

	// Progress is added by a store to a task that it returns, once a job or a function has any to show.
	Progress *Progress `json:"progress,omitempty"`
	// Unread and SessionHas are read marks, which a store adds to a task that it returns.
	// SessionHas says that the session that asked has the result.
	Unread     bool `json:"unread,omitempty"`
	SessionHas bool `json:"session_has,omitempty"`
}

// Origin says where a task came from.
type Origin string

// The origins.
const (
	// FromStarter is a task that its owner staged in a state directory. Its true
	// commands are there, and those in the task are masked.
	FromStarter Origin = "starter"
	// FromHost is a task that a Go host prepared with its own client.
	FromHost Origin = "host"
	// FromTemporal is a task whose workflow someone else started.
	FromTemporal Origin = "temporal"
)

// AtHome reports whether the job runs in the state directory that it was staged in, where its result then is.
func (t Task) AtHome() bool { return t.Origin == FromStarter && t.RunsHere() }

// Is reports whether two records are of the same task. An ID alone cannot tell,
// since it may be used again once its first task has expired.
func (t Task) Is(other Task) bool { return t.ID == other.ID && t.CreatedAt.Equal(other.CreatedAt) }

// State is a task's place in its life.
type State string

// The states, in order. Done means that nothing more will happen without a person.
const (
	Queued     State = "queued"
	Running    State = "running"
	Delivering State = "delivering"
	Done       State = "done"
)

// Settled reports whether the result and the verdict are in, with no apply
// under way that could change them.
func (t Task) Settled() bool {
	return t.Verdict != nil && !t.Applying()
}

// Failed reports whether the job did not succeed, or its apply failed or is
// unknown. A job that was cancelled has not failed, nor has one whose exit code is not known.
func (t Task) Failed() bool {
	if t.Outcome == nil || t.Outcome.Kind == Cancelled || t.Outcome.Kind == Ended {
		return false
	}
	return t.Outcome.Kind != Succeeded || (t.ApplyRan() && t.Apply.State != ApplyApplied)
}

// Waking reports whether the result's wake has yet to be sent, or to be answered.
// A sent wake loses its deadline once the human has been told.
func (t Task) Waking() bool {
	return t.Wake != nil && (t.Wake.State == WakePending || !t.Wake.Deadline.IsZero())
}

// Cancellable reports whether the job, an apply, a wake or a report is still to come or under way.
func (t Task) Cancellable() bool {
	return t.Interrupted == "" && (!t.Settled() || t.Waking() || (t.Report != nil && t.Report.State == ReportPending))
}

// Overtakes reports whether the task's dispatch may overtake older tasks.
func (t Task) Overtakes() bool { return t.Contract.Key != "" }

// VerdictTime is when the verdict was true. One of release 0.1 has no time of its own, and is as of the job's end.
func (t Task) VerdictTime() time.Time {
	if t.Verdict.AsOf.IsZero() && t.Outcome != nil {
		return t.Outcome.EndedAt
	}
	return t.Verdict.AsOf
}

// WakeState says how far a wake got.
type WakeState string

// The states of a wake. Sent is not acknowledged.
const (
	WakePending      WakeState = "pending"
	WakeSent         WakeState = "sent"
	WakeAcknowledged WakeState = "acknowledged"
	WakeFailed       WakeState = "failed"
	WakeSkipped      WakeState = "skipped"
)

// Wake is the progress of telling the session that asked.
type Wake struct {
	State  WakeState `json:"state"`
	Detail string    `json:"detail,omitempty"`
	// Deadline is when a sent wake counts as unanswered, and the human is told.
	// For a wake whose turn has failed, it is when the wake is sent again.
	Deadline time.Time `json:"deadline,omitzero"`
	// Retries counts the times that the wake was sent again because its turn had failed.
	Retries int `json:"retries,omitempty"`
}

// ReportState says how far a report got.
type ReportState string

// The states of a report.
const (
	ReportPending ReportState = "pending"
	ReportDone    ReportState = "done"
	ReportFailed  ReportState = "failed"
	ReportSkipped ReportState = "skipped"
)

// Report is a fresh agent's account of the result.
type Report struct {
	State  ReportState `json:"state"`
	Text   string      `json:"text,omitempty"`
	Detail string      `json:"detail,omitempty"`
}

// The values of Task.Interrupted.
const (
	ByCancel    = "it was cancelled"
	ByTerminate = "its workflow was terminated"
	ByStuck     = "its workflow kept failing"
)
