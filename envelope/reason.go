package envelope

import (
	"fmt"
	"slices"
	"strings"
)

// ReasonCode says what sort of change a reason is about. Programs branch on it, and
// the reason's words are made from it.
type ReasonCode string

// The codes of a change to a whole facet. The subject is the facet's name, unless noted.
const (
	ValueChanged  ReasonCode = "changed"
	ValueUnset    ReasonCode = "unset"
	NoLongerHolds ReasonCode = "no_longer_holds"
	Replaced      ReasonCode = "replaced" // the subject is the newer task
	Cleared       ReasonCode = "conversation_cleared"
	TooOld        ReasonCode = "too_old"
	Prompted      ReasonCode = "prompted"
	TargetWritten ReasonCode = "target_written" // the subject is the task that wrote
	PushedAgain   ReasonCode = "pushed_again"   // the subject is the newer Push
)

// The codes of a change to files. The subject is a path.
const (
	FileChanged         ReasonCode = "file_changed"
	FileAdded           ReasonCode = "file_added"
	FileDeleted         ReasonCode = "file_deleted"
	FileTooLarge        ReasonCode = "file_too_large"
	FileRestored        ReasonCode = "file_restored"
	FileMayHaveDiffered ReasonCode = "file_may_have_differed"
	// IgnoredFileWritten is for an input that git ignores. Only its time is known, and not its earlier content.
	IgnoredFileWritten ReasonCode = "ignored_file_written"
	// FilesProbablyWritten stands for Count files that changed while the job ran, and
	// are of a sort that it writes. The subject lists them in words.
	FilesProbablyWritten ReasonCode = "files_probably_written"
	// DirectoryChanged stands for Count files in one directory, at any depth. The root is "./".
	DirectoryChanged ReasonCode = "directory_changed"
	// DirectoryGone stands for all the files of a work tree that was removed or moved. The subject is its absolute path.
	DirectoryGone ReasonCode = "directory_gone"
	// MoreFiles stands for Count further files, and has no subject.
	MoreFiles ReasonCode = "more_files"
)

// Rerun says that a later task, the subject, has run the same check on newer files, to a result. It gives Discard.
const Rerun ReasonCode = "rerun"

// The codes of notes. The subject lists files in words, and Count says how many they are.
const (
	FilesLeftOut ReasonCode = "files_left_out" // they changed, and the contract ignores them or they are no inputs
	FilesWritten ReasonCode = "files_written"  // they changed while the job ran, and are taken for its output
)

// The codes of notes on a check's inputs. The subject is in words.
const (
	OnlyInputs    ReasonCode = "only_inputs"    // no other file counts; the subject says whose inputs they are
	NoKnownInput  ReasonCode = "no_known_input" // none of them changed; the subject also says why the job may read more
	InputsUnknown ReasonCode = "inputs_unknown" // every file counts; the subject says why
)

// The codes of reasons that are no change to one facet.
const (
	Unchecked  ReasonCode = "unchecked"   // something could not be checked
	Unguarded  ReasonCode = "unguarded"   // the task has no facet that could show a change
	Conflict   ReasonCode = "conflict"    // the target refused the result
	TargetAway ReasonCode = "target_away" // the target could not be reached for the apply
	// Described is a reason in a host's or a classifier's own words, which are its subject.
	Described ReasonCode = "described"
)

// Difference is one way in which a facet differs from its baseline, from a source that can tell.
type Difference struct {
	Code    ReasonCode `json:"code"`
	Subject string     `json:"subject,omitempty"`
	// Count is how many things a summary stands for.
	Count int `json:"count,omitempty"`
	// State identifies what the subject is now, so that a second edit is told from the first.
	State Digest `json:"state,omitempty"`
}

var fileWords = map[ReasonCode]string{
	FileChanged:         "changed",
	FileAdded:           "was added",
	FileDeleted:         "was deleted",
	FileTooLarge:        "was written, and is too large to compare",
	FileRestored:        "changed while the job ran, and was restored",
	FileMayHaveDiffered: "was written while the job ran and may have differed",
	IgnoredFileWritten:  "was written (git ignores it)",
}

// String words the difference.
func (d Difference) String() string {
	switch {
	case d.Code == Rerun:
		return fmt.Sprintf("task %s ran the same command on newer files", d.Subject)
	case d.Code == MoreFiles && d.Count == 1:
		return "and 1 more file changed"
	case d.Code == MoreFiles:
		return fmt.Sprintf("and %d more files changed", d.Count)
	case d.Code == DirectoryChanged && d.Subject == "./":
		return fmt.Sprintf("%d files changed in the top directory", d.Count)
	case d.Code == DirectoryChanged:
		return fmt.Sprintf("%d files changed in %s", d.Count, d.Subject)
	case d.Code == FilesProbablyWritten:
		return "the job probably wrote " + d.Subject
	case d.Code == DirectoryGone:
		return "the directory is gone: " + d.Subject
	case d.Code == FilesLeftOut:
		return "Changed, and not counted: " + d.Subject
	case d.Code == OnlyInputs:
		return "the inputs of " + d.Subject
	case d.Code == NoKnownInput:
		return "None of these is a known input of " + d.Subject + "."
	case d.Code == InputsUnknown:
		return "The job's inputs are not known, as " + d.Subject + "."
	case d.Code.IsGap():
		return d.GapWords()
	case d.Code == FilesWritten:
		return "Taken as the job's output: " + d.Subject
	}
	return strings.TrimSpace(d.Subject + " " + fileWords[d.Code])
}

// String names the facet in words.
func (f Facet) String() string {
	switch f.Kind {
	case Workspace, Conversation, Branch, Age:
		return "the " + string(f.Kind)
	case Key:
		return "session key " + f.Name
	case Probe:
		return "the output of `" + f.Name + "`"
	case Condition:
		return "the condition `" + f.Name + "`"
	case Latest:
		return "newer tasks with key " + f.Name
	case Prompt:
		return "the user's prompts"
	case Target:
		return "the target"
	case Pushed:
		return "the newest push"
	default:
		return strings.TrimSpace(string(f.Kind) + " " + f.Name)
	}
}

// describe gives the change of a whole facet, and its words. A change that can
// happen only once, or that each prompt would renew, has no state.
func (f Facet) describe(now Reading) (Difference, string) {
	switch {
	case f.Kind == Condition:
		return Difference{Code: NoLongerHolds, Subject: f.Name}, f.String() + " no longer holds"
	case f.Kind == Latest:
		return Difference{Code: Replaced, Subject: now.Label}, fmt.Sprintf("task %s replaced it (key %s)", now.Label, f.Name)
	case f.Kind == Conversation:
		return Difference{Code: Cleared}, "the conversation was cleared or replaced"
	case f.Kind == Age:
		return Difference{Code: TooOld, Subject: f.Name}, "it was asked more than " + f.Name + " ago"
	case f.Kind == Prompt:
		return Difference{Code: Prompted}, "the user has prompted since it was asked"
	case f.Kind == Target:
		return Difference{Code: TargetWritten, Subject: now.Label}, fmt.Sprintf("task %s applied its result to the same target", now.Label)
	case f.Kind == Pushed:
		before, after := Push(f.Baseline.Digest), Push(now.Digest)
		return Difference{Code: PushedAgain, Subject: string(after)}, fmt.Sprintf("it is about %s, and %s is now at %s", before.Short(), before.Branch(), after.Short())
	case now.Digest == Unset:
		return Difference{Code: ValueUnset, Subject: f.Name}, f.String() + " was unset"
	}
	changed := Difference{Code: ValueChanged, Subject: f.Name, State: now.Digest}
	if f.Baseline.Label != "" && now.Label != "" && f.Baseline.Label != now.Label {
		return changed, fmt.Sprintf("%s changed from %q to %q", f, f.Baseline.Label, now.Label)
	}
	return changed, f.String() + " changed"
}

// OnlyProbableWrites reports whether files that the job probably wrote are all that counts in the delta.
func (d Delta) OnlyProbableWrites() bool {
	_, found := d.Find(FilesProbablyWritten)
	return found && !slices.ContainsFunc(d, func(c Change) bool { return c.effect() != Applicable && c.Code != FilesProbablyWritten })
}
