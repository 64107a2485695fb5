package task

import (
	"slices"
	"strings"

	"github.com/rouse/rouse/envelope"
)

// Checked is what the gate looked at for the verdict, or will look at while there is none.
// A verdict of a release up to 0.2.0 does not say, so the envelope answers for it.
func (t Task) Checked() []envelope.Check {
	switch {
	case t.Verdict == nil:
		return t.Envelope.Checked(nil)
	case t.Verdict.Checked == nil:
		return t.Envelope.Checked(t.Verdict.Changes)
	}
	return t.Verdict.Checked
}

// SkipsFiles reports whether the job has a directory, and no file is in its envelope.
func (t Task) SkipsFiles() bool {
	return t.Dir != "" && !slices.ContainsFunc(t.Envelope, func(f envelope.Facet) bool { return f.Kind == envelope.Workspace })
}

// WhyNoFiles says why SkipsFiles holds.
func (t Task) WhyNoFiles() string {
	switch {
	case t.Contract.NoWorkspace && t.Contract.CI:
		return "it waits for CI"
	case t.Contract.NoWorkspace && t.Contract.Matched:
		return "its kind is " + t.Contract.Kind
	case t.Contract.NoWorkspace:
		return "it was started with no workspace"
	case t.Origin == FromStarter:
		return "it works outside any git work tree"
	}
	return "it has no workspace"
}

// VerdictLabel is the verdict in a word or two. It is the class, unless that would say more than is known.
func (t Task) VerdictLabel() string {
	switch {
	case t.Verdict.OnlyCleared():
		return "conversation cleared"
	case t.Verdict.Class != envelope.Applicable:
	case len(t.Checked()) == 0:
		return "not checked"
	case len(t.Verdict.Gaps()) > 0:
		return "partly checked"
	}
	return string(t.Verdict.Class)
}

// CheckedLines says what the verdict rests on, and what it leaves out. A verdict that has found a
// change speaks through its reasons, and lists its checks only if they are the job's inputs or reach into another work tree.
func (t Task) CheckedLines() []string {
	if !t.hasVerdictToShow() {
		return nil
	}
	var lines, words []string
	unusual := false
	for _, check := range t.Checked() {
		unusual = unusual || check.Code == envelope.InputFiles || check.Code == envelope.TreeFiles && !strings.HasPrefix(t.Dir+"/", check.Subject+"/")
		words = append(words, check.What)
	}
	unchanged := t.Verdict.Class == envelope.Applicable || t.Verdict.OnlyCleared()
	if (unchanged || unusual) && len(words) > 0 {
		lines = append(lines, "Checked: "+strings.Join(words, "; ")+".")
	}
	switch {
	case t.Verdict.Class == envelope.Discard:
	case t.SkipsFiles():
		lines = append(lines, "No files were checked, as "+t.WhyNoFiles()+".")
	case unchanged && len(words) == 0:
		lines = append(lines, "Nothing was checked, as it depends on nothing that Rouse can see.")
	}
	return append(lines, t.Verdict.Notes()...)
}

// VerdictLead is the sentence above the verdict's reasons, without its last mark.
func (t Task) VerdictLead() string {
	switch {
	case t.Verdict.Class == envelope.Discard:
		return "Overtaken, and kept only for the record"
	case t.ApplyRan() && t.Apply.Failures > 0 && t.Apply.State == ApplyFailed:
		return "Things have changed since it started, some perhaps by the failed apply"
	case t.ApplyRan() && t.Apply.Accepted != nil:
		return "Accepted, although"
	case t.Verdict.OnlyCleared():
		return "This does not affect the result itself"
	case t.Verdict.Changes.OnlyProbableWrites() && t.Apply == nil:
		return "Files changed while it ran, as expected of this job. Rouse cannot tell who wrote them, and advises no rerun"
	case t.Verdict.OnlyDoubt():
		return "Rouse cannot tell whether things have changed since it started"
	case t.Failed() && t.Outcome.Kind != Succeeded:
		return "Things have changed since it started, so the failure may no longer hold"
	case t.Outcome != nil && t.Outcome.Kind == Cancelled:
		return "Things have changed since it started"
	}
	return "Your earlier ask is ready, but it may no longer fit"
}
