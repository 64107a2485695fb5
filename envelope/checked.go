package envelope

import (
	"path"
	"slices"
	"strings"
)

// Check is one thing that the gate looked at.
type Check struct {
	// Kind is that of the facet.
	Kind Kind `json:"kind"`
	// Code says how much of the facet it was. It is empty for a whole facet, whose name is then the subject.
	Code    CheckCode `json:"code,omitempty"`
	Subject string    `json:"subject,omitempty"`
	// What is the same in words, for a person.
	What string `json:"what"`
}

// CheckCode says what a check took in.
type CheckCode string

// The codes of checks of files.
const (
	TreeFiles    CheckCode = "tree_files"    // the files that git does not ignore, in the work tree whose root is the subject
	InputFiles   CheckCode = "input_files"   // the job's inputs, in the work tree whose root is the subject
	WatchedFiles CheckCode = "watched_files" // the files that match the subject, which lists the patterns
	NamedFiles   CheckCode = "named_files"   // the files that the subject lists
)

// The codes of checks of a push, which is the subject.
const (
	CommitCI   CheckCode = "commit_ci"   // the result is that of this commit's CI
	NewestPush CheckCode = "newest_push" // the result is only taken to be that
)

// The codes of gaps. A gap is something that the result may depend on, and that the gate does not look at.
const (
	DirectoryIgnored    ReasonCode = "directory_ignored"     // the job works in the subject, which git ignores
	DirectoryOutsideGit ReasonCode = "directory_outside_git" // the job works in the subject, which is in no work tree
	DirectoryUnknown    ReasonCode = "directory_unknown"     // the command does not show where the job works
	TargetTooLarge      ReasonCode = "target_too_large"      // the apply names the subject, which has too many files
	IgnoredTooLarge     ReasonCode = "ignored_too_large"     // the job may read the subject, which git ignores and which has too many files
	StartUnseen         ReasonCode = "start_unseen"          // the job was already running when the baseline was taken
)

// gapWords follow the subject, if the gap has one.
var gapWords = map[ReasonCode]string{
	DirectoryIgnored:    "is not checked: the job works there, but git ignores it. --watch can name its files.",
	DirectoryOutsideGit: "is not checked: the job works there, but it is in no git work tree. --watch can name its files.",
	DirectoryUnknown:    "The directory that the job changes to may not be checked: its command does not show which that is. --dir can name it.",
	TargetTooLarge:      "is not checked: the apply may write there, but it has too many files. --ignore can leave it out.",
	IgnoredTooLarge:     "is not checked: the job may read it, but git ignores it and it has too many files.",
	StartUnseen:         "The time before the job was adopted is not checked.",
}

// IsGap reports whether the code is that of a gap.
func (c ReasonCode) IsGap() bool { return gapWords[c] != "" }

// GapWords words a gap.
func (d Difference) GapWords() string { return strings.TrimSpace(d.Subject + " " + gapWords[d.Code]) }

// Checks lists what a reading of the facet looks at.
func (f Facet) Checks() []Check {
	if f.Kind != Workspace && f.Kind != Pushed && (!f.Declared || f.Kind == Latest) {
		// A change to the other facets bears on who wants the result, and not on whether it is right.
		return nil
	}
	checks := slices.Clone(f.Baseline.Covers)
	if len(checks) == 0 {
		checks = []Check{{Subject: f.Name}}
	}
	for i, check := range checks {
		checks[i].Kind, checks[i].What = f.Kind, f.words(check)
	}
	return checks
}

func (f Facet) words(check Check) string {
	switch {
	case check.Code == TreeFiles:
		return "the files of " + path.Base(check.Subject) + " that git does not ignore"
	case check.Code == WatchedFiles:
		return "the files that match " + check.Subject
	case check.Code == NamedFiles:
		return check.Subject
	case check.Code == CommitCI || check.Code == NewestPush:
		return Push(check.Subject).Words(check.Code, Push(check.Subject).Branch())
	case f.Kind == Workspace && f.Declared:
		return "the watched files"
	case f.Kind == Workspace:
		// Releases up to 0.2.0 did not record the tree, and never followed a command to another one.
		return "the files that git does not ignore in the repository where it was started"
	}
	return f.String()
}

// Checked lists what the gate looked at to find this delta. It is never nil.
// A facet that could not be read in full is left out.
func (e Envelope) Checked(delta Delta) []Check {
	checked := []Check{}
	if len(delta) == 1 && delta[0].Code == Unchecked && delta[0].Kind == "" {
		// A lone doubt that belongs to no facet says that the gate itself failed.
		return checked
	}
	for _, facet := range e {
		if !slices.ContainsFunc(delta, func(c Change) bool { return c.Code == Unchecked && c.Kind == facet.Kind && c.Name == facet.Name }) {
			checked = append(checked, facet.Checks()...)
		}
	}
	only, narrowed := delta.Find(OnlyInputs)
	if i := slices.IndexFunc(checked, func(c Check) bool { return c.Code == TreeFiles }); narrowed && i >= 0 {
		checked[i].Code, checked[i].What = InputFiles, only.Reason+" in "+path.Base(checked[i].Subject)
	}
	return checked
}

// Verdict classifies the changes to the envelope, and says what was checked.
func (e Envelope) Verdict(delta Delta) Verdict {
	verdict := Classify(delta)
	verdict.Checked = e.Checked(delta)
	return verdict
}

// Gaps returns what the result may depend on, and was not looked at.
func (v Verdict) Gaps() Delta {
	return slices.DeleteFunc(slices.Clone(v.Changes), func(c Change) bool { return !c.Code.IsGap() })
}

// OnlyCleared reports whether all that speaks against the result is that its
// conversation is gone, which casts no doubt on the result itself.
func (v Verdict) OnlyCleared() bool {
	return v.allReasons(func(c Change) bool { return c.Kind == Conversation })
}

// OnlyDoubt reports whether the verdict is advisory although no change to the
// result's inputs was found, because something could not be checked.
func (v Verdict) OnlyDoubt() bool {
	return !v.OnlyCleared() && v.allReasons(func(c Change) bool { return c.Doubt || c.Kind == Conversation })
}

func (v Verdict) allReasons(are func(Change) bool) bool {
	return v.Class == Advisory && len(v.Changes) > 0 &&
		!slices.ContainsFunc(v.Changes, func(c Change) bool { return c.effect() != Applicable && !are(c) })
}
