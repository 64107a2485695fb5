package task

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/envelope"
)

// Checkout is where a check from starter ran.
type Checkout struct {
	// Tree is the root of the git work tree, or the job's directory if that is in none.
	Tree string `json:"tree"`
	// Branch is the one that was checked out at the dispatch, or the one whose CI
	// was awaited. It is empty for a detached HEAD, and outside git.
	Branch string `json:"branch,omitempty"`
}

// CheckName is the same for all the results of one check in one checkout. It is
// empty for a task that is no check, has no verdict yet, or was called off.
func (t Task) CheckName() string {
	if t.Checkout == nil || t.Verdict == nil || t.Outcome == nil || t.Outcome.Kind == Cancelled || t.Outcome.Kind == NotStarted {
		return ""
	}
	dir, command := t.Dir, t.CommandLine(t.Argv)
	if t.Contract.Push != "" {
		// The command of `starter ci` names the commit, and each push would be another check.
		dir, command = "", t.Contract.Push.Branch()
	}
	return string(envelope.Sum(fmt.Appendf(nil, "%q", []string{t.Checkout.Tree, t.Checkout.Branch, string(t.Owner), t.On, dir, command})))
}

// CheckTitle is the title of a check, with its directory unless that is the root of its work tree.
func (t Task) CheckTitle() string {
	inside, err := filepath.Rel(t.Checkout.Tree, t.Dir)
	if err != nil || inside == "." || !filepath.IsLocal(inside) || t.Contract.CI {
		return t.Title
	}
	return t.Title + " (in " + printable(inside) + ")"
}

// CheckResult is the outcome of a check in a word or two.
func (t Task) CheckResult() string {
	switch {
	case t.Outcome.Kind == Succeeded:
		return "passed"
	case t.Outcome.Kind == Ended:
		return "result unknown"
	case t.ciGaveNoResult():
		return "no result"
	}
	return strings.ReplaceAll(string(t.Outcome.Kind), "_", " ")
}

// ciGaveNoResult holds for a `starter ci` that has ended without seeing CI pass or fail, as after a newer push.
func (t Task) ciGaveNoResult() bool {
	o := t.Outcome
	return t.Contract.Push != "" && o != nil && o.Kind == Failed && o.ExitCode != nil && *o.ExitCode > 1
}

// Freshness says whether a check's result holds for the files, or the push, as they are now.
type Freshness string

// The values of Freshness.
const (
	Current    Freshness = "current"
	Stale      Freshness = "stale"
	Unverified Freshness = "unverified" // no change was found, and one could have been missed
)

// Freshness sums up a verdict that has just been checked again, and gives one reason unless it is Current.
func (t Task) Freshness() (Freshness, string) {
	v := t.Verdict
	// A cleared conversation casts no doubt on the result itself.
	changes := slices.DeleteFunc(slices.Clone(v.Changes), func(c envelope.Change) bool {
		return c.Class == envelope.Applicable || c.Doubt || c.Kind == envelope.Conversation
	})
	doubt := slices.IndexFunc(v.Changes, func(c envelope.Change) bool { return c.Kind != envelope.Conversation && (c.Doubt || c.Code.IsGap()) })
	switch {
	case len(changes) > 1:
		return Stale, changes[0].Reason + ", among other changes"
	case len(changes) == 1:
		return Stale, changes[0].Reason
	case doubt >= 0:
		return Unverified, v.Changes[doubt].Reason
	case len(v.NotRechecked) > 0:
		return Unverified, strings.Join(v.NotRechecked, ", ") + " could not be checked again"
	case !t.Settled() || t.ApplyIsOver():
		return Unverified, "its verdict is that of its apply"
	case len(t.Checked()) == 0:
		return Unverified, "no files were checked, as " + t.WhyNoFiles()
	}
	return Current, ""
}

// String names the checkout in one line.
func (c Checkout) String() string {
	if c.Branch == "" {
		return printable(c.Tree)
	}
	return printable(c.Tree + " on " + c.Branch)
}
