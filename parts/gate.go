package parts

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// Moment says why a facet is being read.
type Moment int

// The moments at which a facet is read.
const (
	AtDispatch Moment = iota // the baseline
	AtDelivery               // before a notice or a wake; speed matters
	AtApply                  // inside the applier's lock; trust no cache
	AtReading                // someone is reading a result that was delivered before
)

// ErrCannotRecheck is a source's answer AtReading for a facet that it can no
// longer read as it did. The verdict then says when that facet was last checked.
var ErrCannotRecheck = errors.New("it cannot be checked again")

// Query asks for one facet of one task.
type Query struct {
	Task   task.Task
	Facet  envelope.Facet
	Moment Moment
	// Since is when the reading began, AtReading. What was found out after it may serve several tasks.
	Since time.Time
}

// Source reads one kind of facet. An error is tried twice more, and then gives
// advisory. At dispatch, task.Refuse refuses the task and task.ErrAbsent leaves the facet out.
type Source interface {
	Read(ctx context.Context, q Query) (envelope.Reading, error)
}

// SourceFunc adapts a function to Source.
type SourceFunc func(ctx context.Context, q Query) (envelope.Reading, error)

// Read implements Source.
func (f SourceFunc) Read(ctx context.Context, q Query) (envelope.Reading, error) { return f(ctx, q) }

// Classifier rules on the advisory changes of a task that has a kind. An error
// gives advisory.
type Classifier interface {
	Classify(ctx context.Context, t task.Task, changes envelope.Delta) (envelope.Verdict, error)
}

// Gate judges the task as of now.
type Gate func(ctx context.Context) Judgement

// Judgement is the gate's answer.
type Judgement struct {
	// Proceed says whether the apply or the wake may go ahead.
	Proceed bool
	// Task carries the fresh verdict.
	Task  task.Task
	Delta envelope.Delta
	// Readings are the values that were checked, one for each facet of
	// Task.Envelope, so that an applier can compare and set.
	Readings []envelope.Reading
}

// Reading returns the value that was checked for a facet.
func (j Judgement) Reading(kind envelope.Kind, name string) envelope.Reading {
	for i, reading := range j.Readings {
		if facet := j.Task.Envelope[i]; facet.Kind == kind && facet.Name == name {
			return reading
		}
	}
	return envelope.Reading{}
}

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
	valued := make([]ValueChange, len(changes))
	for i, change := range changes {
		valued[i].Change = change
	}
	return c(ctx, t, valued)
}
