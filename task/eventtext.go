package task

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// maxMatchShown is how many characters of a matching line stand for the match.
const maxMatchShown = 160

// eventLine tells the latest news of a job that has no outcome yet.
func (t Task) eventLine() string {
	match, matched := t.Event(NoticeMatched)
	stall, _ := t.Event(NoticeStalled)
	stop := t.hint(" To stop it: starter cancel %s")
	switch {
	case t.Outcome != nil:
		return ""
	case matched && match.JobEnded:
		return "It printed the line that was waited for, and has since ended. Its result follows."
	case matched:
		return "It has printed the line that was waited for, and goes on."
	case stall.Prompt:
		return "It stopped at what looks like a question, which nobody can answer: a job has no terminal." + stop
	case t.Stalled:
		return fmt.Sprintf("It went quiet for %s, and may be stuck.%s", cmp.Or(stall.Quiet, t.Stall), stop)
	}
	return ""
}

// matchedLine picks the line that matched out of those around it. It is empty if
// there is no match, or masking has changed what matched.
func (t Task) matchedLine() string {
	match, matched := t.Event(NoticeMatched)
	if !matched {
		return ""
	}
	pattern, err := regexp.Compile(t.WakeOn)
	for line := range strings.SplitSeq(match.Lines, "\n") {
		if err == nil && pattern.MatchString(line) {
			return fmt.Sprintf("%.*s", maxMatchShown, strings.Join(strings.Fields(line), " "))
		}
	}
	return ""
}

// matchToShow is the lines around the match while the job runs, and afterwards the one line.
func (t Task) matchToShow() string {
	if t.Outcome != nil {
		return t.matchedLine()
	}
	match, _ := t.Event(NoticeMatched)
	return match.Lines
}
