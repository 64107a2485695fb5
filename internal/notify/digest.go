package notify

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

// gistSizes are tried in this order. Below the last, a digest takes a second message.
var gistSizes = []int{400, 160, 48}

// byNeed orders notices: failures, then results that wait for a decision, then the rest.
func byNeed(a, b task.Notice) int {
	rank := func(notice task.Notice) int {
		return slices.Index([]bool{failed(notice), notice.Task.AwaitsDecision(), true}, true)
	}
	return rank(a) - rank(b)
}

// digest returns a message that names the first notices, and how many those are: all that fit.
func digest(notices []task.Notice, fits func(Message) bool) (Message, int) {
	size := gistSizes[len(gistSizes)-1]
	named := 1 + sort.Search(len(notices)-1, func(i int) bool { return !fits(digestOf(notices[:i+2], size)) })
	if named == 1 {
		return compose(notices[0], fits), 1
	}
	roomiest := slices.IndexFunc(gistSizes, func(size int) bool { return fits(digestOf(notices[:named], size)) })
	return digestOf(notices[:named], gistSizes[roomiest]), named
}

func digestOf(notices []task.Notice, gistBytes int) Message {
	var body strings.Builder
	var failures, decisions int
	for _, notice := range notices {
		fmt.Fprintf(&body, "%s\n  %s: %s\n", title(notice), notice.Task.ID, gist(notice, gistBytes))
		if failed(notice) {
			failures++
		} else if notice.Task.AwaitsDecision() {
			decisions++
		}
	}
	mark, counts := "📬", fmt.Sprintf("%d notices", len(notices))
	if failures > 0 {
		mark, counts = failureMark, fmt.Sprintf("%s, %d failed", counts, failures)
	}
	if decisions > 0 {
		counts = fmt.Sprintf("%s, %d %s", counts, decisions, task.Waiting)
	}
	return Message{
		ID: messageID(notices...), Title: mark + " " + counts, Body: body.String() + "\nstarter inbox",
		Urgent: failures+decisions > 0, Digest: true,
	}
}

// gist is a notice's news in one line.
func gist(notice task.Notice, maxBytes int) string {
	t := notice.Task
	switch {
	case notice.Kind == task.NoticeReport && t.Report != nil:
		return terminal.Line(t.Report.Text, maxBytes)
	case notice.Kind == task.NoticeWakeFailed, notice.Kind == task.NoticeReportFailed:
		return terminal.Line(strings.Join(task.Task{Wake: t.Wake, Report: t.Report}.Status(), " "), maxBytes)
	}
	end := terminal.End(t.TailOrNone(), maxBytes)
	return terminal.Line(strings.ReplaceAll(end, "\n", " | "), 3*maxBytes)
}
