package gate

import (
	"context"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

func classify(ctx context.Context, h engine.Host, t task.Task, changes envelope.Delta) (_ envelope.Verdict, err error) {
	classifier, wantsValues := h.Classifier.(parts.ValueClassifier)
	if !wantsValues {
		return h.Classifier.Classify(ctx, t, changes)
	}
	valued := make([]parts.ValueChange, len(changes))
	for i, change := range changes {
		valued[i].Change = change
		if valued[i].Was, err = keptValue(ctx, h, t, change, change.Before); err != nil {
			return envelope.Verdict{}, err
		}
		if valued[i].Now, err = keptValue(ctx, h, t, change, change.After); err != nil {
			return envelope.Verdict{}, err
		}
	}
	return classifier(ctx, t, valued)
}

// values returns nil if there is no use for values, or no place for them.
func values(h engine.Host, t task.Task) store.Values {
	if _, wanted := h.Classifier.(parts.ValueClassifier); !wanted || t.Contract.Kind == "" {
		return nil
	}
	return h.Values
}

func keptValue(ctx context.Context, h engine.Host, t task.Task, change envelope.Change, digest envelope.Digest) (*string, error) {
	// The other built-in facets have no value that a classifier could use, and there may be many changes to files.
	if values := values(h, t); values != nil && hasValue(change.Kind) {
		return values.Value(ctx, t, store.FacetState{Kind: change.Kind, Name: change.Name, Digest: digest})
	}
	return nil, nil
}

// keepValue keeps the baseline's value, and each later one that differs from it.
func keepValue(ctx context.Context, h engine.Host, q parts.Query, reading envelope.Reading) error {
	values := values(h, q.Task)
	given := reading.Value != "" || reading.Digest == envelope.SumValue("")
	if values == nil || !hasValue(q.Facet.Kind) || !given || reading.Digest == q.Facet.Baseline.Digest || len(reading.Value) > task.MaxExactResultBytes {
		return nil
	}
	return values.PutValue(ctx, q.Task, store.FacetState{Kind: q.Facet.Kind, Name: q.Facet.Name, Digest: reading.Digest}, reading.Value)
}

func hasValue(kind envelope.Kind) bool { return kind == envelope.Key || kind == envelope.Probe }
