package task

import "github.com/rouse/rouse/envelope"

// MayBeTakenBack reports whether the task has a result that is worth giving to its session again, if the turn that got it dies.
func (t Task) MayBeTakenBack() bool {
	return t.Verdict != nil && t.Verdict.Class != envelope.Discard && t.Interrupted == "" && t.Outcome.Kind != Cancelled
}
