package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

const (
	maxLabelBytes = 64
	maxDetails    = 50
)

type answer struct {
	reading envelope.Reading
	err     error
	// outage is set for a product's task if err may pass.
	outage bool
}

// read asks for all facets at once, and returns when ctx ends at the latest.
func read(ctx context.Context, h engine.Host, t task.Task, facets envelope.Envelope, moment parts.Moment, since time.Time) []answer {
	ctx = engine.WithSharedReads(ctx)
	pending := make([]func() (envelope.Reading, error), len(facets))
	for i, facet := range facets {
		pending[i] = engine.InTime(ctx, func() (envelope.Reading, error) {
			return readWithRetries(ctx, h, parts.Query{Task: t, Facet: facet, Moment: moment, Since: since})
		})
	}
	answers := make([]answer, len(facets))
	for i, await := range pending {
		reading, err := await()
		answers[i] = answer{reading: reading, err: err, outage: t.ForProduct() && mayPass(err)}
		if answers[i].outage {
			h.Logger.Warn("a task's state could not be read", "task", t.ID, "facet", facets[i].Kind, "error", h.Scrubber(t.ID).Line(err.Error()))
		}
	}
	return answers
}

// readPauses come before each further try at a source. They are short, since a notice is waiting.
var readPauses = []time.Duration{20 * time.Millisecond, 200 * time.Millisecond}

func mayPass(err error) bool {
	return err != nil && !engine.IsFinal(err) && !errors.Is(err, task.ErrAbsent) && !errors.Is(err, parts.ErrCannotRecheck)
}

func readWithRetries(ctx context.Context, h engine.Host, q parts.Query) (envelope.Reading, error) {
	reading, err := readOne(ctx, h, q)
	for _, pause := range readPauses {
		if !mayPass(err) || !wait.Sleep(ctx, pause) {
			break
		}
		reading, err = readOne(ctx, h, q)
	}
	return reading, err
}

func readOne(ctx context.Context, h engine.Host, q parts.Query) (envelope.Reading, error) {
	if q.Facet.Kind == envelope.Age {
		// CreatedAt has no monotonic part, so time spent asleep counts.
		return envelope.Holds(q.Moment == parts.AtDispatch || time.Since(q.Task.CreatedAt) <= q.Task.Contract.MaxAge.Std()), nil
	}
	if value, seen := q.Task.Seen[q.Facet.Name]; seen && q.Facet.Kind == envelope.Key && q.Moment == parts.AtDispatch {
		reading := envelope.OfJSON(value)
		return reading, keepValue(ctx, h, q, reading)
	}
	source := h.Sources[q.Facet.Kind]
	if source == nil {
		return envelope.Reading{}, task.ErrAbsent
	}
	reading, err := source.Read(ctx, q)
	if err != nil {
		return reading, err
	}
	return withRerun(ctx, h, source, q, reading), keepValue(ctx, h, q, reading)
}

// scrubbed returns the reading with its words masked and capped, and an error as doubt.
func (a answer) scrubbed(facet envelope.Facet, scrub engine.Scrubber) envelope.Reading {
	if a.outage {
		// The cause names hosts and databases, and a product shows its users a reason. The log has it.
		return envelope.Reading{Doubt: "it could not be read", Temporary: true}
	}
	if a.err != nil {
		return envelope.Reading{Doubt: scrub.Line(a.err.Error())}
	}
	clean := envelope.Reading{Digest: a.reading.Digest, Value: a.reading.Value, Doubt: scrub.Line(a.reading.Doubt)}
	if label := a.reading.Label; isQuotable(facet, label) {
		clean.Label = scrub.Line(label)
	}
	clean.Differences, clean.Notes = scrubDifferences(a.reading.Differences, scrub), scrubDifferences(a.reading.Notes, scrub)
	clean.Gaps = scrubDifferences(a.reading.Gaps, scrub)
	for _, check := range a.reading.Covers[:min(len(a.reading.Covers), maxDetails)] {
		clean.Covers = append(clean.Covers, envelope.Check{Code: check.Code, Subject: scrub.Line(check.Subject)})
	}
	details := a.reading.Details
	for _, detail := range details[:min(len(details), maxDetails)] {
		clean.Details = append(clean.Details, scrub.Line(detail))
	}
	if len(details) > maxDetails {
		clean.Details = append(clean.Details, fmt.Sprintf("and %d more", len(details)-maxDetails))
	}
	return clean
}

func scrubDifferences(all []envelope.Difference, scrub engine.Scrubber) []envelope.Difference {
	var clean []envelope.Difference
	for _, difference := range all[:min(len(all), maxDetails)] {
		difference.Subject = scrub.Line(difference.Subject)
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
