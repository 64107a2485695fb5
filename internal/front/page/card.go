package page

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// card is a task as a page shows it.
type card struct {
	task.Task
	// Alone is set on the task's own page, and Listed in the list of tasks.
	Alone, Listed bool
	Preview       api.Previewed
	// Above is the directory that holds the project, if its name alone would not tell it from another.
	Above string
	// within is the list that the card is in.
	within query
}

// look is how a standing is shown. Its class picks the colours and the mark.
type look struct{ class, lead string }

var looks = map[task.Standing]look{
	task.Unfinished: {class: "running"},
	task.Fits:       {class: "fits"},
	task.Applied:    {"applied", "It still fitted, so it was applied."},
	task.Waiting:    {"waiting", "Your earlier ask is ready, but things have changed. Apply it anyway?"},
	task.Doubtful:   {class: "advisory"},
	task.Dismissed:  {"dismissed", "You dismissed it, after these changes."},
	task.Overtaken:  {"overtaken", "Overtaken, and kept only for the record."},
	task.Unapplied:  {class: "failed"},
}

// JobFailed reports whether the job is known not to have succeeded.
func (c card) JobFailed() bool {
	return c.Outcome != nil && c.Outcome.Kind != task.Succeeded && c.Outcome.Kind != task.Ended
}

// byOutcome is set where the outcome says more than the verdict does.
func (c card) byOutcome() bool {
	return c.Outcome != nil && c.Outcome.Kind != task.Succeeded && c.Standing() != task.Overtaken && c.Standing() != task.Waiting
}

// Class is the card's CSS class.
func (c card) Class() string {
	switch {
	case c.byOutcome() && (c.Outcome.Kind == task.Cancelled || c.Outcome.Kind == task.Ended):
		return "dismissed"
	case c.byOutcome():
		return "failed"
	case c.State == task.Queued:
		return "queued"
	case c.Outcome == nil && c.Stalled:
		return "running stalled"
	case !c.Settled():
		return "running"
	}
	return looks[c.Standing()].class
}

// Label is the card's state in a word or two.
func (c card) Label() string {
	switch {
	case c.byOutcome():
		return strings.ReplaceAll(string(c.Outcome.Kind), "_", " ")
	case c.Applying() && c.Verdict != nil:
		return "applying"
	case c.Outcome == nil && c.Stalled:
		return c.stallLabel()
	case c.MatchedLine() != "":
		return "matched"
	case c.Standing() == task.Unfinished:
		return string(c.State)
	case c.Standing() == task.Fits:
		return c.VerdictLabel()
	}
	return string(c.Standing())
}

func (c card) stallLabel() string {
	if stall, _ := c.Event(task.NoticeStalled); stall.Prompt || (stall.Sign != "" && stall.Sign != task.SignWatching) {
		return "needs input"
	}
	return "stalled"
}

// MatchedLine is the line that a job which still runs was waited for to print.
func (c card) MatchedLine() string {
	match, matched := c.Event(task.NoticeMatched)
	if !matched || c.Outcome != nil {
		return ""
	}
	lines := strings.Split(match.Lines, "\n")
	pattern, err := regexp.Compile(c.WakeOn)
	if err == nil && slices.ContainsFunc(lines, pattern.MatchString) {
		return lines[slices.IndexFunc(lines, pattern.MatchString)]
	}
	// Masking has changed the line, or the pattern.
	return "a line that matches " + c.WakeOn
}

// Lead is the sentence above the reasons.
func (c card) Lead() string {
	switch {
	case !c.Settled():
		return ""
	case c.Standing() == task.Applied && c.Apply.Decisions > 0:
		return "You accepted it, and it was applied."
	case c.Standing() == task.Unapplied && len(c.Verdict.Reasons) > 0:
		return c.VerdictLead() + ":"
	case c.Standing() == task.Unapplied:
		return ""
	case c.AwaitsDecision() && c.LacksResult():
		return "There is nothing to apply."
	case c.Standing() == task.Dismissed && c.Apply.Failures > 0:
		return "You dismissed it, after its apply had failed."
	case c.AwaitsDecision() && c.Verdict.Class == envelope.Applicable:
		return "What had changed is now as it was. Apply it?"
	case c.AwaitsDecision() && (c.Verdict.OnlyDoubt() || c.Verdict.OnlyCleared()):
		return c.VerdictLead() + ". Apply it?"
	case c.Verdict.Class == envelope.Advisory && (c.Standing() == task.Doubtful || c.Standing() == task.Fits):
		return c.VerdictLead() + "."
	}
	return looks[c.Standing()].lead
}

// LabelMayChange reports whether the label is a verdict that was true only at its time.
func (c card) LabelMayChange() bool { return c.Settled() && !c.byOutcome() && c.isOpenToChange() }

func (c card) isOpenToChange() bool {
	return c.AwaitsDecision() || c.Standing() == task.Fits || c.Standing() == task.Doubtful
}

// Checked says when the verdict on a card was true.
func (c card) Checked() string {
	if !c.Settled() || !c.isOpenToChange() || len(c.Task.Checked()) == 0 {
		return ""
	}
	if len(c.Verdict.NotRechecked) > 0 {
		return fmt.Sprintf("verdict as of %s: %s could not be checked again", clock(c.VerdictTime()), strings.Join(c.Verdict.NotRechecked, ", "))
	}
	return "checked at " + clock(c.VerdictTime())
}

// Reasons says what changed. For a waiting result, they are what Accept overrides.
func (c card) Reasons() []string {
	if !c.Settled() {
		return nil
	}
	return c.Verdict.Reasons
}

// AnnouncedIDs names the changes on the card that the first notice had too. Accept covers these as it is.
func (c card) AnnouncedIDs() string {
	return joinIDs(slices.DeleteFunc(c.Verdict.Acceptance().Changes, func(id envelope.ChangeID) bool { return !slices.Contains(c.Apply.Announced, id) }))
}

// UnannouncedIDs names the other changes. A refresh may bring one whose words are on the
// card already, so Accept covers them only once the person has ticked their box.
func (c card) UnannouncedIDs() string {
	return joinIDs(envelope.Verdict{Changes: c.Unannounced()}.Acceptance().Changes)
}

func joinIDs(ids []envelope.ChangeID) string { return strings.Trim(fmt.Sprint(ids), "[]") }

// Seen names the task as it is on this card.
func (c card) Seen() string { return fmt.Sprintf("%s:%d", c.ID, len(c.Notices)) }

// ResultText is the result, or its start if it is too large to be in the task.
func (c card) ResultText() string { return cmp.Or(c.Result, c.Preview.Result) }

// ResultNote says that a result that waits is empty or missing.
func (c card) ResultNote() string {
	if !c.AwaitsDecision() {
		return ""
	}
	return c.ResultRemark()
}

// ApplyFault says why the apply did not go through.
func (c card) ApplyFault() string {
	if c.Standing() != task.Unapplied {
		return ""
	}
	return c.Apply.Line()
}

// ApplyOutput is the end of what a failed apply printed.
func (c card) ApplyOutput() string {
	if c.Apply == nil || c.Applying() {
		return ""
	}
	return c.Apply.Tail
}

// Notes is the rest of the task's status, which the lead and the buttons do not already give.
func (c card) Notes() []string {
	rest := c.Task
	rest.Verdict = nil
	if c.AwaitsDecision() || c.Applying() || c.ApplyFault() != "" || (c.Lead() != "" && (c.Apply == nil || c.Apply.Detail == "")) {
		rest.Apply = nil
	}
	notes := rest.Status()
	if c.Settled() {
		notes = append(notes, c.CheckedLines()...)
	}
	if c.AwaitsDecision() && c.ResultFile != nil && c.ResultFile.Missing && c.ResultNote() == "" {
		// The apply may be a script that reads the file, which its line does not show.
		notes = append(notes, "The job wrote no $ROUSE_RESULT, and the apply does not get its output.")
	}
	return notes
}

// ProjectList is the address of the tasks in this one's directory, under the same filter.
func (c card) ProjectList() string {
	return query{Show: c.within.Show, Text: c.within.Text, Dir: c.Dir}.Address()
}

// Uncompared says that the reasons count files which they do not name, and which so have no diff.
func (c card) Uncompared() bool {
	return c.AwaitsDecision() && slices.ContainsFunc(c.Verdict.Changes, func(change envelope.Change) bool {
		return change.Code == envelope.DirectoryChanged || change.Code == envelope.MoreFiles
	})
}

// Job is the command, or what is called in its place.
func (c card) Job() string {
	if c.Call != nil {
		return cmp.Or(c.Call.Job, c.Call.Function, c.Call.Activity, c.Call.Workflow)
	}
	return c.CommandLine(c.Argv)
}

// OffersRerun reports whether the card gives the command that runs the job again. The page
// starts no job itself: the first run's environment is gone, and in another the job might do something else.
func (c card) OffersRerun() bool {
	// A rerun of a wait for CI only waits again.
	isOwnJob := c.Origin == task.FromStarter && c.Adopted == nil && c.Contract.Push == ""
	return isOwnJob && (c.Alone || c.Failed()) && c.Settled() && !c.AwaitsDecision()
}

// CanMarkUnread reports whether the task has news that has been read.
func (c card) CanMarkUnread() bool {
	return c.Settled() && !c.Unread && !c.AwaitsDecision() && len(c.Notices) > 0
}

// Sends is the latest notice's state on each channel but the inbox.
func (c card) Sends() []task.Send {
	var sends []task.Send
	for _, notice := range slices.Backward(c.Notices) {
		for _, send := range notice.Sends {
			if send.Channel != task.Inbox && !slices.ContainsFunc(sends, func(later task.Send) bool { return later.Channel == send.Channel }) {
				sends = append(sends, send)
			}
		}
	}
	return sends
}

// When is the time of the job's end, or until then that of its dispatch.
func (c card) When() time.Time {
	if c.Outcome != nil && !c.Outcome.EndedAt.IsZero() {
		return c.Outcome.EndedAt
	}
	return c.CreatedAt
}
