package task

import "github.com/rouse/rouse/envelope"

// ChangeKind says why an owner's inbox, or the count on its badge, may have moved.
type ChangeKind string

// The kinds of change.
const (
	ChangeReady     ChangeKind = "ready"     // the job has ended, or its result waits for a decision
	ChangeAccepted  ChangeKind = "accepted"  // comes again when the apply has ended
	ChangeDismissed ChangeKind = "dismissed" // also when a result that waited is cancelled
	ChangeOvertaken ChangeKind = "overtaken" // the verdict is discard
	ChangeNews      ChangeKind = "news"      // any other notice, such as that of an apply or a report
	ChangeRead      ChangeKind = "read"
)

// Change is one change to an inbox.
type Change struct {
	Kind ChangeKind `json:"kind"`
	// Owner is empty for a task that has none, and when everybody's tasks were marked as read.
	Owner Owner `json:"owner,omitempty"`
	// Task is nil when all of an inbox was marked as read.
	Task *Task `json:"task,omitempty"`
}

// MovesInbox reports whether the step from an earlier record to t may put the task in an inbox, or take it out.
func (t Task) MovesInbox(earlier Task) bool {
	return len(t.Notices) > len(earlier.Notices) || t.AwaitsDecision() != earlier.AwaitsDecision()
}

// LastChange names the last change to the inbox that the record shows.
func (t Task) LastChange() Change {
	var apply Apply
	if t.Apply != nil {
		apply = *t.Apply
	}
	change := Change{Kind: ChangeNews, Owner: t.Owner, Task: &t}
	switch {
	case t.Verdict == nil:
	case apply.State == ApplyDismissed:
		change.Kind = ChangeDismissed
	case t.Verdict.Class == envelope.Discard:
		change.Kind = ChangeOvertaken
	case t.AwaitsDecision() && apply.State == ApplyPending:
		change.Kind = ChangeReady
	case apply.State == ApplySkipped && t.Interrupted == ByCancel && t.Outcome.Kind == Succeeded:
		change.Kind = ChangeDismissed
	case apply.Accepted != nil:
		change.Kind = ChangeAccepted
	case len(t.Notices) > 0 && t.Notices[len(t.Notices)-1].Kind == NoticeResult:
		change.Kind = ChangeReady
	}
	return change
}
