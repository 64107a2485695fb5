package activities

import (
	"context"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// ValueChange is a change with the facet's whole values, not masked. A value is
// nil if the key was unset, or if its source gave no Reading.Value.
type ValueChange struct {
	envelope.Change
	Was, Now *string
}

// ValueClassifier is a Classifier that is given the values before and after. To
// that end, the host keeps each value that it reads for a task that has a kind.
type ValueClassifier func(ctx context.Context, t task.Task, changes []ValueChange) (envelope.Verdict, error)

// Classify implements Classifier, for a caller that has no values.
func (c ValueClassifier) Classify(ctx context.Context, t task.Task, changes envelope.Delta) (envelope.Verdict, error) {
	return Host{Classifier: c}.classify(ctx, t, changes)
}

func (h Host) classify(ctx context.Context, t task.Task, changes envelope.Delta) (_ envelope.Verdict, err error) {
	classifier, wantsValues := h.Classifier.(ValueClassifier)
	if !wantsValues {
		return h.Classifier.Classify(ctx, t, changes)
	}
	valued := make([]ValueChange, len(changes))
	for i, change := range changes {
		valued[i].Change = change
		if valued[i].Was, err = h.keptValue(ctx, t, change, change.Before); err != nil {
			return envelope.Verdict{}, err
		}
		if valued[i].Now, err = h.keptValue(ctx, t, change, change.After); err != nil {
			return envelope.Verdict{}, err
		}
	}
	return classifier(ctx, t, valued)
}

// values returns nil if there is no use for values, or no place for them.
func (h Host) values(t task.Task) store.Values {
	if _, wanted := h.Classifier.(ValueClassifier); !wanted || t.Contract.Kind == "" {
		return nil
	}
	if h.Values != nil {
		return h.Values
	}
	return h.Store
}

func (h Host) keptValue(ctx context.Context, t task.Task, change envelope.Change, digest envelope.Digest) (*string, error) {
	// The other built-in facets have no value that a classifier could use, and there may be many changes to files.
	if values := h.values(t); values != nil && hasValue(change.Kind) {
		return values.Value(ctx, t, store.FacetState{Kind: change.Kind, Name: change.Name, Digest: digest})
	}
	return nil, nil
}

// keepValue keeps the baseline's value, and each later one that differs from it.
func (h Host) keepValue(ctx context.Context, q Query, reading envelope.Reading) error {
	values := h.values(q.Task)
	given := reading.Value != "" || reading.Digest == envelope.SumValue("")
	if values == nil || !hasValue(q.Facet.Kind) || !given || reading.Digest == q.Facet.Baseline.Digest || len(reading.Value) > task.MaxExactResultBytes {
		return nil
	}
	return values.PutValue(ctx, q.Task, store.FacetState{Kind: q.Facet.Kind, Name: q.Facet.Name, Digest: reading.Digest}, reading.Value)
}

func hasValue(kind envelope.Kind) bool { return kind == envelope.Key || kind == envelope.Probe }
