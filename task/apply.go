package task

import (
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/envelope"
)

// ApplyState says what became of an apply.
type ApplyState string

// The states of an apply.
const (
	ApplyPending   ApplyState = "pending" // under way, or held for a decision
	ApplyApplied   ApplyState = "applied"
	ApplyFailed    ApplyState = "failed"  // held for a decision too, if another try could succeed
	ApplyUnknown   ApplyState = "unknown" // cut short; never repeated
	ApplyDismissed ApplyState = "dismissed"
	ApplySkipped   ApplyState = "skipped"
)

// Ran reports whether the applier has touched the target.
func (s ApplyState) Ran() bool { return s == ApplyApplied || s == ApplyFailed || s == ApplyUnknown }

// Apply is the progress of applying a result.
type Apply struct {
	State ApplyState `json:"state"`
	// Detail says why it was not applied. For a command that failed, it ends with the line that best says why.
	Detail string `json:"detail,omitempty"`
	// Tail is the end of what an apply printed before it failed, with secrets masked.
	Tail string `json:"tail,omitempty"`
	// HeldFor lists, in words, why the result waits for a decision. It is empty if it does not wait.
	HeldFor []string `json:"held_for,omitempty"`
	// Announced lists the changes in the first notice that asked for a decision. An
	// accept that names no changes covers these. Nothing is ever added to it.
	Announced []envelope.ChangeID `json:"announced,omitzero"`
	// Accepted lists, in words, the reasons that a person has overridden.
	Accepted []string `json:"accepted,omitzero"`
	// Seen is exactly what that person had seen.
	Seen envelope.Acceptance `json:"seen,omitzero"`
	// Decisions counts the accepts and dismissals handled so far.
	Decisions int `json:"decisions,omitempty"`
	// Failures counts the tries that failed, and left the result waiting for a person to accept it again.
	Failures int `json:"failures,omitempty"`
}

// Held returns the apply waiting for a decision on a result with this verdict.
func (a Apply) Held(verdict envelope.Verdict) Apply {
	switch {
	case a.Failures > 0:
		a.State, a.HeldFor = ApplyFailed, append([]string{"its apply failed"}, verdict.Reasons...)
	case verdict.Class == envelope.Advisory:
		a.HeldFor = verdict.Reasons
	}
	return a
}

// Dropped returns the apply given up for a reason other than a dismissal. One that has failed stays failed, since it may have written.
func (a Apply) Dropped(why string) Apply {
	if a.State, a.HeldFor = ApplyFailed, nil; a.Failures == 0 {
		a.State, a.Detail = ApplySkipped, why
	}
	return a
}

// Dismissed returns the apply given up by a person. What is known of a failure is kept.
func (a Apply) Dismissed() Apply {
	dismissed := Apply{State: ApplyDismissed, Decisions: a.Decisions + 1, Failures: a.Failures}
	if a.Failures > 0 {
		dismissed.Detail, dismissed.Tail = a.Detail, a.Tail
	}
	return dismissed
}

// Applying reports whether the apply is due or under way.
func (t Task) Applying() bool {
	return t.Apply != nil && t.Apply.State == ApplyPending && !t.AwaitsDecision()
}

// ApplyRan reports whether the applier has touched the target.
func (t Task) ApplyRan() bool { return t.Apply != nil && t.Apply.State.Ran() }

// ApplyIsOver reports whether the apply has run, and will not run again. From then
// on the verdict stands, since the gate would see the task's own writes as changes.
func (t Task) ApplyIsOver() bool { return t.ApplyRan() && !t.AwaitsDecision() }

// AwaitsDecision reports whether the result waits for accept or dismiss.
func (t Task) AwaitsDecision() bool {
	return t.Apply != nil && (t.Apply.State == ApplyPending || t.Apply.State == ApplyFailed) && len(t.Apply.HeldFor) > 0
}

// WithAnnouncement fills in Apply.Announced, if the recorded verdict can only be that of the first
// notice that asked for a decision. That holds just after such a notice, and for a record of
// release 0.2 on which nothing has happened since. It must not be given a verdict from a later reading.
func (t Task) WithAnnouncement() Task {
	if !t.AwaitsDecision() || t.Apply.Announced != nil || t.Apply.Decisions > 0 || t.Untold != "" {
		return t
	}
	verdicts := slices.DeleteFunc(slices.Clone(t.Notices), func(n Issued) bool { return n.Kind != NoticeResult && n.Kind != NoticeVerdict })
	// A verdict of release 0.1 has only words, which cannot tell one edit from the next.
	if len(verdicts) == 1 && (t.Verdict.Changes != nil || len(t.Verdict.Reasons) == 0) {
		apply := *t.Apply
		apply.Announced = t.Verdict.Acceptance().Changes
		t.Apply = &apply
	}
	return t
}

// Unannounced returns the changes that an accept covers only if it names them.
func (t Task) Unannounced() envelope.Delta {
	return t.Verdict.Uncovered(envelope.Acceptance{Changes: t.Apply.Announced})
}

// ResultFile describes the file ROUSE_RESULT of a task that has an apply.
type ResultFile struct {
	// Missing is set if the job wrote no such file.
	Missing  bool      `json:"missing,omitempty"`
	Bytes    int64     `json:"bytes"`
	Modified time.Time `json:"modified_at,omitzero"`
}

// NoResultToApply is why an apply that names ROUSE_RESULT does not run without that file.
const NoResultToApply = "it was not run, as it needs $ROUSE_RESULT and the job wrote no such file: have the job write its result there"

// NeedsResult reports whether the apply names the result's file. Without one, `cat "$ROUSE_RESULT" > file` would empty the file before it failed.
func (d Delivery) NeedsResult() bool { return strings.Contains(d.Apply, "ROUSE_RESULT") }

// LacksResult reports whether the apply is known to need a result that is not there.
func (t Task) LacksResult() bool {
	return t.ResultFile != nil && t.ResultFile.Missing && t.Delivery.NeedsResult()
}
