// Package gate takes a task's baseline, reads its envelope again, and gives the verdict.
package gate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

const (
	// NoticeBudget is how long Rehash and Classify together may hold back a notice.
	NoticeBudget = 2 * time.Second
	// gateBudget is their time before an apply or a wake, where no notice waits.
	gateBudget = 30 * time.Second
)

const unguarded = "nothing shows whether it still fits: there is no workspace, and no facet was declared"

// VerdictOf gives the verdict on the changes that were found at a time.
func VerdictOf(t task.Task, checked time.Time, delta envelope.Delta) envelope.Verdict {
	verdict := t.Envelope.Verdict(delta)
	verdict.AsOf = checked.UTC()
	return verdict
}

// Rehash reads the envelope again, and compares it with the baseline.
func Rehash(ctx context.Context, h engine.Host, t task.Task, moment parts.Moment) (envelope.Delta, []envelope.Reading) {
	return compare(h, t, read(ctx, h, t, t.Envelope, moment, time.Time{}))
}

func compare(h engine.Host, t task.Task, answers []answer) (envelope.Delta, []envelope.Reading) {
	scrub := h.Scrubber(t.ID)
	readings := make([]envelope.Reading, len(t.Envelope))
	for i, answer := range answers {
		readings[i] = answer.scrubbed(t.Envelope[i], scrub)
	}
	delta := envelope.Compare(t.Envelope, readings)
	if t.Delivery.Apply == "" {
		return delta, readings
	}
	for i, change := range delta {
		// A reader can be told of a gap. An apply has no reader, so it waits for one.
		if change.Code.IsGap() {
			delta[i].Class, delta[i].Note, delta[i].Doubt = envelope.Advisory, false, true
		}
	}
	delta = append(delta, unfinishedResult(h, t)...)
	if !t.Envelope.Guards() {
		change := envelope.Doubt(unguarded)
		change.Code = envelope.Unguarded
		delta = append(delta, change)
	}
	return delta, readings
}

// Rule lets the kind's classifier decide the changes that are open to debate.
func Rule(ctx context.Context, h engine.Host, t task.Task, delta envelope.Delta) envelope.Delta {
	debatable := delta.Debatable()
	if h.Classifier == nil || t.Contract.Kind == "" || len(debatable) == 0 || envelope.Classify(delta).Class == envelope.Discard {
		return delta
	}
	if ctx.Err() != nil {
		// A slow facet has used the time up. The changes stand, and no classifier is to blame.
		return delta
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(h.ClassifierTimeout, gateBudget))
	defer cancel()
	scrub := h.Scrubber(t.ID)
	ruling, err := engine.InTime(ctx, func() (envelope.Verdict, error) { return classify(ctx, h, t, debatable) })()
	if err == nil && !ruling.Class.Valid() {
		err = fmt.Errorf("it answered %.40q, not applicable, advisory or discard", ruling.Class)
	}
	if err != nil {
		return append(delta, envelope.Doubt(scrub.Line(fmt.Sprintf("the classifier of kind %s failed: %v", t.Contract.Kind, err))))
	}
	clean := envelope.Verdict{Class: ruling.Class}
	for _, reason := range ruling.Reasons[:min(len(ruling.Reasons), maxDetails)] {
		clean.Reasons = append(clean.Reasons, scrub.Line(reason))
	}
	return delta.Ruled(clean)
}

// Judge is Rehash and Classify in one call, for a step that must act on a
// verdict with no gap in between.
func Judge(ctx context.Context, h engine.Host, t task.Task, moment parts.Moment) parts.Judgement {
	ctx, cancel := context.WithTimeout(ctx, gateBudget+h.ClassifierTimeout)
	defer cancel()
	began := time.Now()
	delta, readings := Rehash(ctx, h, t, moment)
	delta = Rule(ctx, h, t, delta)
	t.Verdict = new(VerdictOf(t, began, delta))
	return parts.Judgement{Task: t, Delta: delta, Readings: readings}
}

// WasOvertaken is the reason why a discarded result gets no apply, wake or report.
const WasOvertaken = "the result was overtaken"
