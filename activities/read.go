package activities

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/task"
)

const (
	maxLabelBytes = 64
	maxDetails    = 50
)

var errTooSlow = errors.New("it did not answer in time")

type answer struct {
	reading envelope.Reading
	err     error
}

// read asks for all facets at once, and returns when ctx ends at the latest.
func (h Host) read(ctx context.Context, t task.Task, facets envelope.Envelope, moment Moment, since time.Time) []answer {
	pending := make([]func() (envelope.Reading, error), len(facets))
	for i, facet := range facets {
		pending[i] = inTime(ctx, func() (envelope.Reading, error) {
			return h.readWithRetries(ctx, Query{Task: t, Facet: facet, Moment: moment, Since: since})
		})
	}
	answers := make([]answer, len(facets))
	for i, await := range pending {
		answers[i].reading, answers[i].err = await()
	}
	return answers
}

// readPauses come before each further try at a source. They are short, since a notice is waiting.
var readPauses = []time.Duration{20 * time.Millisecond, 200 * time.Millisecond}

func (h Host) readWithRetries(ctx context.Context, q Query) (envelope.Reading, error) {
	reading, err := h.readOne(ctx, q)
	for _, pause := range readPauses {
		if err == nil || isFinal(err) || errors.Is(err, task.ErrAbsent) || errors.Is(err, ErrCannotRecheck) || !Sleep(ctx, pause) {
			break
		}
		reading, err = h.readOne(ctx, q)
	}
	return reading, err
}

func (h Host) readOne(ctx context.Context, q Query) (envelope.Reading, error) {
	if q.Facet.Kind == envelope.Age {
		// CreatedAt has no monotonic part, so time spent asleep counts.
		return envelope.Holds(q.Moment == AtDispatch || time.Since(q.Task.CreatedAt) <= q.Task.Contract.MaxAge.Std()), nil
	}
	source := h.source(q.Facet.Kind)
	if source == nil {
		return envelope.Reading{}, task.ErrAbsent
	}
	reading, err := source.Read(ctx, q)
	if err != nil {
		return reading, err
	}
	return h.withRerun(ctx, source, q, reading), h.keepValue(ctx, q, reading)
}

// inTime starts a host's function, and returns a function that awaits it. Code
// that ignores ctx, or panics, must not hold back a notice.
func inTime[T any](ctx context.Context, call func() (T, error)) func() (T, error) {
	var value, none T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("it panicked: %v", cause)
			}
		}()
		value, err = call()
	}()
	return func() (T, error) {
		select {
		case <-done:
		case <-ctx.Done():
		}
		// Look again: when both are ready, the first select picks at random.
		select {
		case <-done:
			if err != nil && ctx.Err() != nil {
				return none, errTooSlow
			}
			return value, err
		default:
			return none, errTooSlow
		}
	}
}

// scrubbed returns the reading with its words masked and capped, and an error as doubt.
func (a answer) scrubbed(facet envelope.Facet, scrub scrubber) envelope.Reading {
	if a.err != nil {
		return envelope.Reading{Doubt: scrub.line(a.err.Error())}
	}
	clean := envelope.Reading{Digest: a.reading.Digest, Value: a.reading.Value, Doubt: scrub.line(a.reading.Doubt)}
	if label := a.reading.Label; isQuotable(facet, label) {
		clean.Label = scrub.line(label)
	}
	clean.Differences, clean.Notes = scrubDifferences(a.reading.Differences, scrub), scrubDifferences(a.reading.Notes, scrub)
	clean.Gaps = scrubDifferences(a.reading.Gaps, scrub)
	for _, check := range a.reading.Covers[:min(len(a.reading.Covers), maxDetails)] {
		clean.Covers = append(clean.Covers, envelope.Check{Code: check.Code, Subject: scrub.line(check.Subject)})
	}
	details := a.reading.Details
	for _, detail := range details[:min(len(details), maxDetails)] {
		clean.Details = append(clean.Details, scrub.line(detail))
	}
	if len(details) > maxDetails {
		clean.Details = append(clean.Details, fmt.Sprintf("and %d more", len(details)-maxDetails))
	}
	return clean
}

func scrubDifferences(all []envelope.Difference, scrub scrubber) []envelope.Difference {
	var clean []envelope.Difference
	for _, difference := range all[:min(len(all), maxDetails)] {
		difference.Subject = scrub.line(difference.Subject)
		clean = append(clean, difference)
	}
	if len(all) > maxDetails {
		rest := all[maxDetails:]
		clean = append(clean, envelope.Difference{Code: envelope.MoreFiles, Count: len(rest), State: envelope.Sum(fmt.Appendf(nil, "%#v", rest))})
	}
	return clean
}

// isQuotable keeps documents, and the values of keys named like secrets, out of reasons.
func isQuotable(facet envelope.Facet, label string) bool {
	if label == "" || len(label) > maxLabelBytes || strings.Contains(label, "\n") {
		return false
	}
	return facet.Kind != envelope.Key || len(secret.InEnv([]string{strings.ToUpper(facet.Name) + "=" + label})) == 0
}
