package store

import (
	"context"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// Values holds the whole values that a task's facets have had, for its classifier,
// and others that are too large or too private for a workflow, such as a call's input.
type Values interface {
	// PutValue replaces any value of that state. It may come before the task is stored, since the baseline does.
	PutValue(ctx context.Context, t task.Task, state FacetState, value string) error
	// Value returns nil if none is kept.
	Value(ctx context.Context, t task.Task, state FacetState) (*string, error)
}

// FacetState names one state of one facet.
type FacetState struct {
	Kind   envelope.Kind
	Name   string
	Digest envelope.Digest
}
