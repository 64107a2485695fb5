package gate

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// ReadingBudget is how long a reader waits for a fresh verdict.
const ReadingBudget = 5 * time.Second

// Reread returns the task with its verdict as of a reading that began at since.
// It stores and sends nothing.
func Reread(ctx context.Context, h engine.Host, t task.Task, since time.Time) task.Task {
	if verdictIsFinal(t) || t.Verdict.AsOf.After(since) {
		return t
	}
	ctx, cancel := context.WithTimeout(ctx, ReadingBudget)
	defer cancel()
	recorded := changesOf(*t.Verdict)
	answers := read(ctx, h, t, t.Envelope, parts.AtReading, since)
	var notRechecked []string
	var standing envelope.Delta
	for i, facet := range t.Envelope {
		if err := answers[i].err; errors.Is(err, parts.ErrCannotRecheck) || errors.Is(err, engine.ErrTooSlow) || errors.Is(err, task.ErrAbsent) {
			answers[i] = answer{reading: facet.Baseline}
			notRechecked = append(notRechecked, facet.String())
			standing = append(standing, only(recorded, func(c envelope.Change) bool { return c.Kind == facet.Kind && c.Name == facet.Name && !c.Code.IsGap() })...)
		}
	}
	if notRechecked != nil && t.Verdict.Changes == nil {
		standing = recorded
	}
	delta, _ := compare(h, t, answers)
	delta = append(delta, standing...)
	if slices.Equal(facetChangeIDs(delta), facetChangeIDs(t.Verdict.Changes)) && t.Verdict.Changes != nil {
		// Nothing is new, so a classifier need not be asked again.
		delta = recorded
	} else {
		delta = append(Rule(ctx, h, t, delta), only(recorded, envelope.Change.IsFromTarget)...)
	}
	verdict := VerdictOf(t, since, delta)
	if verdict.NotRechecked = notRechecked; notRechecked != nil {
		verdict.AsOf = t.VerdictTime()
	}
	t.Verdict = &verdict
	if t.AwaitsDecision() {
		t.Apply = new(t.Apply.Held(verdict))
	}
	return t
}

// rereadsAtOnce keeps a long list from starting all its probes together.
const rereadsAtOnce = 16

// RereadEach calls reread for each task of a list, side by side. They share one look at the files, and one
// budget. What is not checked within it says when it last was.
func RereadEach(ctx context.Context, count int, reread func(ctx context.Context, i int, began time.Time)) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(engine.WithSharedReads(ctx), 2*ReadingBudget)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(rereadsAtOnce)
	for i := range count {
		group.Go(func() error { reread(ctx, i, began); return nil })
	}
	_ = group.Wait()
}

// verdictIsFinal also holds while there is no verdict, or an apply is about to give one.
func verdictIsFinal(t task.Task) bool {
	if !t.Settled() || t.ApplyIsOver() {
		return true
	}
	_, replaced := t.Verdict.Changes.Find(envelope.Replaced)
	return replaced || (t.Verdict.Class == envelope.Discard && t.Apply != nil)
}

// changesOf also serves a verdict of release 0.1, which has only words.
func changesOf(v envelope.Verdict) envelope.Delta {
	if v.Changes != nil {
		return v.Changes
	}
	return envelope.Delta{}.Ruled(v)
}

func only(delta envelope.Delta, wanted func(envelope.Change) bool) envelope.Delta {
	return slices.DeleteFunc(slices.Clone(delta), func(c envelope.Change) bool { return !wanted(c) })
}

func facetChangeIDs(delta envelope.Delta) []envelope.ChangeID {
	var ids []envelope.ChangeID
	for _, change := range delta {
		if change.Kind != "" {
			ids = append(ids, change.ID)
		}
	}
	slices.Sort(ids)
	return ids
}
