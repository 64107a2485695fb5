package task

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/envelope"
)

// Filter picks tasks. Once any task has an owner, it needs Owner or AllOwners, except on the worker's socket.
type Filter struct {
	// Inbox picks unread results, and those that wait for a decision.
	Inbox bool `json:"inbox,omitempty"`
	// Waiting picks the results that wait for a decision.
	Waiting bool `json:"waiting,omitempty"`
	// Unread picks the unread results that wait for no decision.
	Unread bool `json:"unread,omitempty"`
	// Open picks the tasks that are not done.
	Open    bool           `json:"open,omitempty"`
	State   State          `json:"state,omitempty"`
	Outcome OutcomeKind    `json:"outcome,omitempty"`
	Verdict envelope.Class `json:"verdict,omitempty"`
	Session SessionID      `json:"session,omitempty"`
	Owner   Owner          `json:"owner,omitempty"`
	// AllOwners lets a filter with no Owner pick everybody's tasks.
	AllOwners bool `json:"all_owners,omitempty"`
	// Owned picks the tasks that have an owner.
	Owned bool `json:"owned,omitempty"`
	// NoSession picks the tasks that no session asked for.
	NoSession bool `json:"no_session,omitempty"`
	// Unseen picks the results that the session that asked does not have yet.
	Unseen bool `json:"unseen,omitempty"`
	// Failed picks the tasks whose job did not succeed, or whose apply failed or
	// is unknown. A job that was cancelled has not failed.
	Failed bool `json:"failed,omitempty"`
	// Dir picks the tasks that run in this directory, or below it.
	Dir string `json:"dir,omitempty"`
	// Text picks the tasks whose ID, title, directory, question and cause hold all these words, in any letter case.
	Text string `json:"text,omitempty"`
	// Since picks the tasks created within this time.
	Since Duration `json:"since,omitempty"`
	// Before picks the tasks that follow this one in the list, to go on where a limit cut it.
	// None follow an unknown task, or that of another than Owner.
	Before ID `json:"before,omitempty"`
	// ByChange orders the list by each task's latest record, and not by its dispatch.
	// A task that changes between two pages moves to the front, and takes with it a Before that names it.
	ByChange bool `json:"by_change,omitempty"`
	// Limit keeps only the newest. Zero means no limit, except on ROUSE_LISTEN, where it means 100 and the most is 1000.
	Limit int `json:"limit,omitempty"`
}

const maxSearchWords = 100

// Validate refuses a filter that could match nothing because of a typo.
func (f Filter) Validate() error {
	for _, err := range []error{
		oneOf("state", f.State, Queued, Running, Delivering, Done),
		oneOf("outcome", f.Outcome, Succeeded, Failed, Killed, Cancelled, TimedOut, NotStarted, Ended, Lost),
		oneOf("verdict", f.Verdict, envelope.Applicable, envelope.Advisory, envelope.Discard),
	} {
		if err != nil {
			return Refuse(err)
		}
	}
	if len(strings.Fields(f.Text)) > maxSearchWords {
		return Refuse(fmt.Errorf("a search takes up to %d words: drop some", maxSearchWords))
	}
	if len(f.Dir)+len(f.Text) > MaxTextBytes {
		return Refuse(fmt.Errorf("the directory and the text to search for are over %d bytes: shorten them", MaxTextBytes))
	}
	if f.Limit < 0 {
		return Refuse(fmt.Errorf("the limit is %d: give a count, or 0 for all", f.Limit))
	}
	return nil
}

func oneOf[T ~string](what string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("there is no %s %.40q: use one of %v", what, value, allowed)
}

// Standing says where a result stands, in the words that a person is shown.
type Standing string

// The standings.
const (
	Unfinished Standing = "unfinished"      // there is no verdict yet
	Fits       Standing = "applicable"      // no change to its inputs was found, and it has not been applied
	Applied    Standing = "applied"         // Rouse carried on
	Waiting    Standing = "waiting for you" // an earlier ask is ready, and needs a decision
	Doubtful   Standing = "advisory"        // it may no longer fit, and there is nothing to decide
	Dismissed  Standing = "dismissed"
	Overtaken  Standing = "overtaken"
	Unapplied  Standing = "apply failed" // or was cut short; a failed one may still wait for a decision
)

// Standing sums up the verdict and the apply.
func (t Task) Standing() Standing {
	switch {
	case t.Verdict == nil:
		return Unfinished
	case t.AwaitsDecision() && !t.ApplyRan():
		return Waiting
	case t.ApplyRan() && t.Apply.State == ApplyApplied:
		return Applied
	case t.ApplyRan():
		return Unapplied
	case t.Apply != nil && t.Apply.State == ApplyDismissed:
		return Dismissed
	case t.Verdict.Class == envelope.Discard:
		return Overtaken
	case t.Verdict.Class == envelope.Advisory && !t.Verdict.OnlyCleared():
		return Doubtful
	default:
		return Fits
	}
}

// Tally counts verdicts, and what people did with the results held for them.
type Tally struct {
	Completions int `json:"completions"`
	Applicable  int `json:"applicable"`
	Advisory    int `json:"advisory"`
	Discard     int `json:"discard"`
	Accepted    int `json:"accepted"`
	Dismissed   int `json:"dismissed"`
	Waiting     int `json:"waiting"`
}

// Add adds another tally to t.
func (t *Tally) Add(other Tally) {
	t.Completions += other.Completions
	t.Applicable += other.Applicable
	t.Advisory += other.Advisory
	t.Discard += other.Discard
	t.Accepted += other.Accepted
	t.Dismissed += other.Dismissed
	t.Waiting += other.Waiting
}

// KindStats is the tally of one kind of task. Kind is empty for tasks without one.
type KindStats struct {
	Kind string `json:"kind"`
	Tally
}

// Stats is the tally of all tasks, and of each kind.
type Stats struct {
	Tally
	Kinds []KindStats `json:"kinds"`
}
