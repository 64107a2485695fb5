package page

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/rouse/rouse/task"
)

// card is a task as a page shows it.
type card struct {
	task.Task
	Unread bool
	// Alone is set on the task's own page.
	Alone bool
}

// look is how a standing is shown. Its class picks the colours and the mark.
type look struct{ class, lead string }

var looks = map[task.Standing]look{
	task.Unfinished: {class: "running"},
	task.Fits:       {class: "fits"},
	task.Applied:    {"applied", "It still fitted, so it was applied."},
	task.Waiting:    {"waiting", "Your earlier ask is ready, but things have changed. Apply it anyway?"},
	task.Doubtful:   {"advisory", "Your earlier ask is ready, but it may no longer fit."},
	task.Dismissed:  {"dismissed", "You dismissed it, after these changes."},
	task.Overtaken:  {"overtaken", "Overtaken, and kept only for the record."},
	task.Unapplied:  {class: "failed"},
}

// Failed reports whether the job is known not to have succeeded.
func (c card) Failed() bool {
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
	case c.Standing() == task.Unfinished:
		return string(c.State)
	}
	return string(c.Standing())
}

// Lead is the sentence above the reasons.
func (c card) Lead() string {
	if c.Standing() == task.Applied && c.Apply.Decisions > 0 {
		return "You accepted it, and it was applied."
	}
	return looks[c.Standing()].lead
}

// Reasons says what changed. For a waiting result, they are what Accept overrides.
func (c card) Reasons() []string {
	switch {
	case c.AwaitsDecision():
		return c.Apply.HeldFor
	case c.Verdict != nil:
		return c.Verdict.Reasons
	}
	return nil
}

// ReasonsField is Reasons in a form that a browser sends back unchanged.
func (c card) ReasonsField() (string, error) {
	field, err := json.Marshal(c.Reasons())
	return string(field), err
}

// Notes is the rest of the task's status, which the lead and the buttons do not already give.
func (c card) Notes() []string {
	rest := c.Task
	rest.Verdict = nil
	if c.Lead() != "" && (c.Apply == nil || c.Apply.Detail == "" || c.AwaitsDecision()) {
		rest.Apply = nil
	}
	return rest.Status()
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

// CanCancel reports whether a job, an apply, a wake or a report is still to come.
func (c card) CanCancel() bool {
	return c.Interrupted == "" && (!c.Settled() ||
		(c.Wake != nil && c.Wake.State == task.WakePending) || (c.Report != nil && c.Report.State == task.ReportPending))
}

// When is the time of the job's end, or until then that of its dispatch.
func (c card) When() time.Time {
	if c.Outcome != nil && !c.Outcome.EndedAt.IsZero() {
		return c.Outcome.EndedAt
	}
	return c.CreatedAt
}

func ago(then time.Time) string {
	if time.Since(then) < time.Minute {
		return "just now"
	}
	return humanize.Time(then)
}

func count(n int) string { return humanize.Comma(int64(n)) }
