package activities

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

const (
	// NoticeBudget is how long Rehash and Classify together may hold back a notice.
	NoticeBudget = 2 * time.Second
	// gateBudget is their time before an apply or a wake, where no notice waits.
	gateBudget = 30 * time.Second
)

const unguarded = "nothing shows whether it still fits: there is no workspace, and no facet was declared"

// Rehashed is what changed, and how much of NoticeBudget it took to find out.
type Rehashed struct {
	Delta envelope.Delta `json:"changes,omitempty"`
	Began time.Time      `json:"began"`
	Spent time.Duration  `json:"spent"`
	// ClassifierTimeout is the host's, by which the workflow waits longer for Classify.
	ClassifierTimeout time.Duration `json:"classifier_timeout,omitempty"`
	// Unreachable says why no wake need be tried, if that is already known.
	Unreachable string `json:"unreachable,omitempty"`
	// ResultFile is the result as the verdict found it, for a task with an apply.
	ResultFile *task.ResultFile `json:"result_file,omitempty"`
}

// Rehash reads the envelope again and compares it with the baseline.
func (s *Steps) Rehash(ctx context.Context, t task.Task) (Rehashed, error) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, NoticeBudget)
	defer cancel()
	delta, _ := s.host.rehash(ctx, t, AtDelivery)
	var unreachable string
	if waker, ok := s.host.Waker.(*MergingWaker); ok && waker.Unreachable != nil && t.Delivery.Wake {
		unreachable = waker.Unreachable(ctx, t)
	}
	file, _ := s.host.readResult(t)
	return Rehashed{
		Delta: delta, Began: began.UTC(), Spent: time.Since(began), ClassifierTimeout: s.host.ClassifierTimeout, Unreachable: unreachable, ResultFile: file,
	}, nil
}

// Classify gives the verdict on what Rehash found.
func (s *Steps) Classify(ctx context.Context, t task.Task, rehashed Rehashed) (envelope.Verdict, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(rehashed.ClassifierTimeout, NoticeBudget-rehashed.Spent))
	defer cancel()
	return verdictOf(t, rehashed.Began, s.host.rule(ctx, t, rehashed.Delta)), nil
}

func verdictOf(t task.Task, checked time.Time, delta envelope.Delta) envelope.Verdict {
	verdict := t.Envelope.Verdict(delta)
	verdict.AsOf = checked.UTC()
	return verdict
}

func (h Host) rehash(ctx context.Context, t task.Task, moment Moment) (envelope.Delta, []envelope.Reading) {
	return h.compare(t, h.read(ctx, t, t.Envelope, moment, time.Time{}))
}

func (h Host) compare(t task.Task, answers []answer) (envelope.Delta, []envelope.Reading) {
	scrub := h.scrubber(t.ID)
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
	delta = append(delta, h.unfinishedResult(t)...)
	if !t.Envelope.Guards() {
		change := envelope.Doubt(unguarded)
		change.Code = envelope.Unguarded
		delta = append(delta, change)
	}
	return delta, readings
}

// rule lets the kind's classifier decide the changes that are open to debate.
func (h Host) rule(ctx context.Context, t task.Task, delta envelope.Delta) envelope.Delta {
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
	scrub := h.scrubber(t.ID)
	ruling, err := inTime(ctx, func() (envelope.Verdict, error) { return h.classify(ctx, t, debatable) })()
	if err == nil && !ruling.Class.Valid() {
		err = fmt.Errorf("it answered %.40q, not applicable, advisory or discard", ruling.Class)
	}
	if err != nil {
		return append(delta, envelope.Doubt(scrub.line(fmt.Sprintf("the classifier of kind %s failed: %v", t.Contract.Kind, err))))
	}
	clean := envelope.Verdict{Class: ruling.Class}
	for _, reason := range ruling.Reasons[:min(len(ruling.Reasons), maxDetails)] {
		clean.Reasons = append(clean.Reasons, scrub.line(reason))
	}
	return delta.Ruled(clean)
}

// judge is Rehash and Classify in one call, for a step that must act on a
// verdict with no gap in between.
func (h Host) judge(ctx context.Context, t task.Task, moment Moment) Judgement {
	ctx, cancel := context.WithTimeout(ctx, gateBudget+h.ClassifierTimeout)
	defer cancel()
	began := time.Now()
	delta, readings := h.rehash(ctx, t, moment)
	delta = h.rule(ctx, t, delta)
	t.Verdict = new(verdictOf(t, began, delta))
	return Judgement{Task: t, Delta: delta, Readings: readings}
}
