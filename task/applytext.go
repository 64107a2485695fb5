package task

import (
	"cmp"
	"slices"
	"strings"
)

var applyLead = map[ApplyState]string{
	ApplyPending:   "It is being applied",
	ApplyApplied:   "Applied",
	ApplyFailed:    "The apply failed",
	ApplyUnknown:   "The apply was cut short and will not be repeated, so check the target",
	ApplyDismissed: "Dismissed, and not applied",
	ApplySkipped:   "Not applied",
}

// Line says what became of the apply.
func (a Apply) Line() string {
	switch {
	case a.State == ApplyPending:
		return withDetail(applyLead[a.State], "")
	case a.State == ApplyDismissed && a.Failures > 0:
		return withDetail("Dismissed, after its apply had failed", a.Detail)
	}
	return withDetail(applyLead[a.State], a.Detail)
}

func (t Task) applyLines() []string {
	if t.Applying() && t.Verdict.MayPass() {
		return []string{"It is checked again, and applied if it still fits."}
	}
	if !t.AwaitsDecision() {
		return []string{t.Apply.Line()}
	}
	var lines []string
	lead := "Not applied yet."
	if t.Apply.State == ApplyFailed {
		lines, lead = append(lines, t.Apply.Line()), "It may have written a part. An accept runs it again, with the same result."
	}
	if remark := t.ResultRemark(); remark != "" {
		lines = append(lines, "Result: "+remark+".")
	}
	if again := t.changedSinceNotice(); len(again) > 0 {
		lines = append(lines, "Since the first notice: "+strings.Join(again, "; ")+".")
	}
	if t.LacksResult() {
		return append(lines, "There is nothing to apply."+t.hint(" Give it up with: starter dismiss %s"))
	}
	return append(lines, lead+cmp.Or(t.hint(" Decide with: starter accept %[1]s"+t.seenFlag()+", or starter dismiss %[1]s"), " It waits to be accepted or dismissed."))
}

// seenFlag makes the accept command cover exactly the verdict that is printed with it.
func (t Task) seenFlag() string {
	if t.Verdict == nil || slices.Equal(t.Verdict.Acceptance().Changes, t.Apply.Announced) {
		return ""
	}
	return " --seen " + string(t.Verdict.ID())
}

// changedSinceNotice lists, in words, the changes that the first notice did not have.
// A second edit to a file has the same words as the first, so only this tells a reader of it.
func (t Task) changedSinceNotice() []string {
	if t.Verdict == nil || t.Apply.Announced == nil {
		return nil
	}
	var reasons []string
	for _, change := range t.Unannounced() {
		reasons = append(reasons, change.Reason)
	}
	return slices.Compact(reasons)
}

// ResultRemark says that the result is empty or missing, which its text alone would not show.
func (t Task) ResultRemark() string {
	switch file := t.ResultFile; {
	case file == nil:
		return ""
	case file.Missing && (t.Delivery.NeedsResult() || t.Delivery.AppliesOverHTTP()):
		return "missing, as the job wrote no $ROUSE_RESULT"
	case !file.Missing && file.Bytes == 0:
		return "empty, 0 bytes"
	}
	return ""
}

// applyOutput is the tail of an apply that failed, or "".
func (t Task) applyOutput() string {
	if t.Apply == nil || t.Apply.State == ApplyPending {
		return ""
	}
	return t.Apply.Tail
}
