package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// Baseline reads the facets for the first time. It refuses a contract that could only mislead.
func Baseline(ctx context.Context, h engine.Host, t task.Task, facets envelope.Envelope, scrub engine.Scrubber) (envelope.Envelope, error) {
	var kept envelope.Envelope
	for i, answer := range read(ctx, h, t, facets, parts.AtDispatch, time.Time{}) {
		facet := facets[i]
		if facet.Kind == envelope.Probe || facet.Kind == envelope.Condition {
			facet.Name = scrub.Line(facet.Name)
		}
		if errors.Is(answer.err, task.ErrAbsent) && !facet.Declared {
			continue
		}
		if err := refusal(t, facet, answer); err != nil {
			return nil, err
		}
		facet.Baseline = answer.scrubbed(facet, scrub)
		facet.Baseline.Value = ""
		kept = append(kept, facet)
	}
	return kept, nil
}

// ErrKeyUnset is in the refusal of a task that depends on a key with no value.
var ErrKeyUnset = errors.New("set it first")

// refusal catches a contract that could only mislead.
func refusal(t task.Task, facet envelope.Facet, answer answer) error {
	switch {
	case task.IsRefused(answer.err):
		return answer.err
	case errors.Is(answer.err, task.ErrAbsent):
		return task.Refuse(fmt.Errorf("this worker has no source for %s: drop it from the contract", facet))
	case answer.err != nil:
		return nil
	case answer.reading.Digest == envelope.Unset:
		return task.Refuse(fmt.Errorf("%s is not set in session %s: %w", facet, t.Session, ErrKeyUnset))
	case facet.Kind == envelope.Condition && answer.reading.Digest == envelope.Holds(false).Digest:
		return task.Refuse(fmt.Errorf("%s is already false, so the result would be discarded: fix or drop it", facet))
	}
	return nil
}
