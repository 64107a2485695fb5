package activities

import (
	"context"

	"github.com/rouse/rouse/task"
)

// Lineage says what a workflow knows of its task's records.
type Lineage struct {
	// Revision is that of the last record that it made or started from.
	Revision int `json:"revision"`
	// Reset is set in a run that an operator has reset to an earlier point.
	Reset bool `json:"reset,omitempty"`
}

// Correction is a record that a workflow must take up, since people may have
// seen it. Exactly one field is set.
type Correction struct {
	// Resume is where a run that was reset goes on from.
	Resume *task.Task `json:"resume,omitempty"`
	// Held is a result that a lost attempt at this workflow task held back.
	Held *task.Task `json:"held,omitempty"`
}

// archive is a Recorder that can give its latest record back.
type archive interface {
	Get(ctx context.Context, id task.ID) (task.Task, error)
}

// Record hands the task to the host's recorder, unless that would undo what a
// later record says. Temporal can take a workflow back; it cannot take back what people were told.
func (s *Steps) Record(ctx context.Context, t task.Task, lineage Lineage) (*Correction, error) {
	if s.host.Recorder == nil {
		return nil, nil
	}
	if records, ok := s.host.Recorder.(archive); ok && (lineage.Reset || t.Applying()) {
		known, err := records.Get(ctx, t.ID)
		switch ahead := err == nil && known.Revision > lineage.Revision; {
		case lineage.Reset && ahead:
			return &Correction{Resume: &known}, nil
		case lineage.Reset:
			return &Correction{Resume: &t}, nil
		case ahead && known.AwaitsDecision() && t.Apply.Accepted == nil:
			return &Correction{Held: &known}, nil
		}
	}
	return nil, s.host.scrubber(t.ID).failure(s.host.Recorder.Record(ctx, t))
}
