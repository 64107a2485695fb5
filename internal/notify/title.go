package notify

import (
	"strings"

	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

const (
	failureMark = "❌"
	// endedMark claims neither success nor failure.
	endedMark = "🏁"
	// headlineBytes is the limit on a whole first line.
	headlineBytes = 180
	// titleBeforeCause is what a task's title may take of a first line that also has the cause.
	titleBeforeCause = 40
)

// marks differ in shape, not only in colour.
var marks = map[task.Standing]string{
	task.Unfinished: "⏳",
	task.Fits:       "✅",
	task.Applied:    "🚀",
	task.Waiting:    "✋",
	task.Doubtful:   "⚠️",
	task.Dismissed:  "➖",
	task.Overtaken:  "💤",
	task.Unapplied:  failureMark,
}

// title gives a mark, the outcome, the task's title, where the result stands, and a failure's cause.
func title(notice task.Notice) string {
	t := notice.Task
	line, _, _ := strings.Cut(notice.Text, "\n")
	if line == t.WithCause(t.Headline()) {
		room := titleBytes
		if line != t.Headline() {
			room = titleBeforeCause
		}
		t.Title = terminal.Line(t.Title, room)
		line = t.Headline()
		if standing := t.Standing(); t.Verdict != nil && standing != task.Fits && string(standing) != string(t.Verdict.Class) {
			line = strings.TrimSuffix(line, "]") + ", " + string(standing) + "]"
		}
		line = t.WithCause(line)
	}
	if notice.Kind == task.NoticeStalled {
		line += " [gone quiet]"
	}
	mark := marks[t.Standing()]
	if failed(notice) {
		mark = failureMark
	} else if t.Standing() == task.Fits && t.Outcome.Kind == task.Ended {
		mark = endedMark
	}
	return mark + " " + terminal.Line(line, headlineBytes)
}

// failed leaves out an overtaken job, whose failure no longer matters.
func failed(notice task.Notice) bool {
	t := notice.Task
	jobFailed := t.Outcome != nil && t.Outcome.Kind != task.Succeeded && t.Outcome.Kind != task.Ended
	return t.Standing() == task.Unapplied || (jobFailed && t.Standing() != task.Overtaken)
}

func urgent(notice task.Notice) bool { return failed(notice) || notice.Task.AwaitsDecision() }
