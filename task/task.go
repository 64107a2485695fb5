package task

import (
	"time"

	"github.com/rouse/rouse/envelope"
)

// Task is a spec with everything that has happened to it. It is the workflow's
// input and its result. Parts that do not apply yet are nil.
type Task struct {
	Spec
	// Log is the file that holds the job's whole output, unmasked.
	Log     string   `json:"log,omitempty"`
	State   State    `json:"state"`
	Outcome *Outcome `json:"outcome,omitempty"`
	// Tail is the end of the output as a terminal would show it, with secrets masked.
	Tail string `json:"tail,omitempty"`
	// Result is what the job wrote to ROUSE_RESULT, if it is small text.
	Result  string            `json:"result,omitempty"`
	Verdict *envelope.Verdict `json:"verdict,omitempty"`
	Apply   *Apply            `json:"apply,omitempty"`
	Wake    *Wake             `json:"wake,omitempty"`
	Report  *Report           `json:"report,omitempty"`
	// Notices lists the notices issued so far, with their delivery on each channel.
	Notices []Issued `json:"notices,omitempty"`
	// Waits is set when the job has to wait its turn.
	Waits bool `json:"waits,omitempty"`
	// Stalled is set once a notice has said that the job went quiet.
	Stalled   bool       `json:"stalled,omitempty"`
	Placement *Placement `json:"placement,omitempty"`
	// Untold is the kind of the next notice, while there is news for one.
	Untold NoticeKind `json:"untold,omitempty"`
	// Interrupted says why nothing more may be applied or woken: the task was
	// cancelled, or its workflow was terminated.
	Interrupted string            `json:"interrupted,omitempty"`
	Envelope    envelope.Envelope `json:"envelope,omitempty"`
	CreatedAt   time.Time         `json:"created_at,omitzero"`
	// Workflow is the ID of the task's workflow.
	Workflow string `json:"workflow_id,omitempty"`
	// Revision grows with each record, so that an old one never replaces a newer one.
	Revision int `json:"revision,omitempty"`
}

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

// Applying reports whether the apply is due or under way.
func (t Task) Applying() bool {
	return t.Apply != nil && t.Apply.State == ApplyPending && !t.AwaitsDecision()
}

// ApplyRan reports whether the applier has touched the target. From then on the
// verdict stands, since the gate would see the task's own writes as changes.
func (t Task) ApplyRan() bool {
	return t.Apply != nil && (t.Apply.State == ApplyApplied || t.Apply.State == ApplyFailed || t.Apply.State == ApplyUnknown)
}

// AwaitsDecision reports whether the result waits for accept or dismiss.
func (t Task) AwaitsDecision() bool {
	return t.Apply != nil && t.Apply.State == ApplyPending && len(t.Apply.HeldFor) > 0
}

// ApplyState says what became of an apply.
type ApplyState string

// The states of an apply.
const (
	ApplyPending   ApplyState = "pending" // under way, or held for a decision
	ApplyApplied   ApplyState = "applied"
	ApplyFailed    ApplyState = "failed"
	ApplyUnknown   ApplyState = "unknown" // cut short; never repeated
	ApplyDismissed ApplyState = "dismissed"
	ApplySkipped   ApplyState = "skipped"
)

// Apply is the progress of applying a result.
type Apply struct {
	State  ApplyState `json:"state"`
	Detail string     `json:"detail,omitempty"`
	// HeldFor lists the advisory reasons that the person was told of. Accept
	// overrides these and no others.
	HeldFor []string `json:"held_for,omitempty"`
	// Accepted lists the reasons that a person has overridden.
	Accepted []string `json:"accepted,omitzero"`
	// Decisions counts the accepts and dismissals handled so far.
	Decisions int `json:"decisions,omitempty"`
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
	Deadline time.Time `json:"deadline,omitzero"`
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

// The usual values of Task.Interrupted.
const (
	ByCancel    = "it was cancelled"
	ByTerminate = "its workflow was terminated"
)
