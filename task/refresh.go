package task

import (
	"fmt"
	"slices"
	"time"

	"github.com/rouse/rouse/envelope"
)

const (
	// MaxRefreshes is how many times in a row Rouse runs a stale check again.
	MaxRefreshes = 3
	// RefreshPeriod is how long after its end a check may be run again. Its environment is kept no longer.
	RefreshPeriod = 2 * time.Hour
)

// Refreshed describes a run that Rouse started because an earlier one was stale.
type Refreshed struct {
	// Task is the run before this one.
	Task ID `json:"task"`
	// Try counts from 1.
	Try int `json:"try"`
	// KnownPass is an earlier run whose pass the session has. Another pass then wakes nobody.
	KnownPass ID `json:"known_pass,omitempty"`
}

// Refreshes is how many times the check has been run again, counting this run.
func (s Spec) Refreshes() int {
	if s.Refreshed == nil {
		return 0
	}
	return s.Refreshed.Try
}

// Passed reports whether the job succeeded, or hid its exit code and printed no failure.
func (t Task) Passed() bool {
	return t.Outcome != nil && (t.Outcome.Kind == Succeeded || (t.Outcome.Kind == Ended && t.Outcome.Cause == ""))
}

// MayRefresh reports whether a result may still be run again, should it be stale.
// One that was redelivered may not, since its saved environment can be another caller's.
func (t Task) MayRefresh() bool { return t.mayRefreshAt(time.Now()) }

// mayRefreshAt serves a task's words, which a workflow makes too, and which so must not read the clock.
func (t Task) mayRefreshAt(now time.Time) bool {
	if !t.Contract.Refresh || t.Origin != FromStarter || !t.Settled() || t.Interrupted != "" || t.Refreshes() >= MaxRefreshes {
		return false
	}
	results := slices.DeleteFunc(slices.Clone(t.Notices), func(n Issued) bool { return n.Kind != NoticeResult })
	return len(results) <= 1 && slices.Contains([]OutcomeKind{Succeeded, Failed, Ended}, t.Outcome.Kind) && now.Sub(t.Outcome.EndedAt) < RefreshPeriod
}

// IsMoot reports whether a result was overtaken, or its conversation or its directory is gone.
func IsMoot(delta envelope.Delta) bool {
	return slices.ContainsFunc(delta, func(c envelope.Change) bool {
		return !c.Doubt && (c.Class == envelope.Discard || c.Kind == envelope.Conversation || c.Code == envelope.DirectoryGone)
	})
}

// StaleChanges returns the changes to files that make a result stale, and that another run would settle.
func StaleChanges(delta envelope.Delta) envelope.Delta {
	if IsMoot(delta) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(delta), func(c envelope.Change) bool {
		return c.Doubt || c.Kind != envelope.Workspace || c.Class != envelope.Advisory || c.Code == envelope.FilesProbablyWritten
	})
}

// IsStale reports whether the verdict has StaleChanges.
func (t Task) IsStale() bool { return t.Verdict != nil && len(StaleChanges(t.Verdict.Changes)) > 0 }

// GaveUpWords says why a stale result is not run again, if all the tries are spent.
func (t Task) GaveUpWords() string {
	if t.Refreshes() < MaxRefreshes || !t.IsStale() {
		return ""
	}
	return fmt.Sprintf("Rouse has run it again %d times, its files have changed each time, and it has given up. If the job itself writes them, name them with --output.", t.Refreshes())
}

// refreshLines tells a reader where a result stands among the runs of its check.
func (t Task) refreshLines() (lines []string) {
	if t.Refreshed != nil {
		lines = append(lines, fmt.Sprintf("Rouse started it because task %s was stale.", t.Refreshed.Task))
	}
	switch {
	case t.GaveUpWords() != "":
		return append(lines, t.GaveUpWords())
	case t.IsStale() && t.NotRefreshed != "":
		return append(lines, "It is not run again, as "+t.NotRefreshed+".")
	case t.IsStale() && t.mayRefreshAt(t.VerdictTime()):
		return append(lines, t.willRefreshWords())
	}
	return lines
}

// willRefreshWords states the rule, since a record does not show whether the turn is over.
func (t Task) willRefreshWords() string {
	if t.Session == "" {
		return "Rouse runs it again, unless it went stale after it had ended."
	}
	words := "Rouse runs it again, unless it went stale after the turn that got it."
	if t.Passed() {
		words += " An agent that has read this pass is woken only by a failure."
	}
	return words
}

// wakeIsWithheld holds for a pass that its session will not be woken for: it is stale, or no news.
func (t Task) wakeIsWithheld() bool {
	known := t.Refreshed != nil && t.Refreshed.KnownPass != ""
	return t.Wake.State == WakePending && t.Passed() && (known || (t.IsStale() && t.mayRefreshAt(t.VerdictTime())))
}
