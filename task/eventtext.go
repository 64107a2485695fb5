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
	case matched && !t.stalledLast():
		return "It has printed the line that was waited for, and goes on."
	case !t.Stalled:
		return ""
	}
	quiet := cmp.Or(stall.Quiet, t.Stall)
	switch {
	case stall.Sign == SignEditor:
		return fmt.Sprintf("It has opened %s and printed nothing for %s. A job has no terminal, so nobody can use that: give the text another way, as with git commit -m.%s", stall.Editor, quiet, stop)
	case stall.Sign == SignWatching:
		return fmt.Sprintf("It printed a failure and then nothing for %s. It is watching for files to change, so it will not end by itself.%s", quiet, stop)
	case stall.Sign == SignInput:
		return fmt.Sprintf("It has printed nothing for %s, and is waiting to read its stdin, which is that of its caller. With --no-stdin, a job gets no input.", quiet)
	case stall.Prompt:
		return fmt.Sprintf("It has printed nothing for %s, after what looks like a question. A job has no terminal to answer it on.%s", quiet, stop)
	}
	return fmt.Sprintf("It went quiet for %s: it printed nothing and used no CPU.", quiet)
}

// stalledLast reports whether the latest news of the job is that it has stalled.
func (t Task) stalledLast() bool {
	return t.Stalled && (len(t.Events) == 0 || t.Events[len(t.Events)-1].Kind == NoticeStalled)
}

// StallWords says what was seen of a stalled job, in a few words that are ours only.
func (e Event) StallWords() string {
	switch {
	case e.Resumed:
		return "went quiet for a while, has printed more since"
	case e.Sign == SignEditor:
		return "has opened an editor that nobody can use"
	case e.Sign == SignWatching:
		return "has printed a failure, waits for files to change"
	case e.Prompt:
		return "seems to be waiting for input"
	}
	return "has gone quiet"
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
