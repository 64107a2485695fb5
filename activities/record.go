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
	// FirstVerdict is set when the task to record has only just been judged.
	FirstVerdict bool `json:"first_verdict,omitempty"`
}

// Correction is a record that a workflow must take up, since people may have
// seen it. Exactly one field is set.
type Correction struct {
	// Resume is where a run that was reset goes on from.
	Resume *task.Task `json:"resume,omitempty"`
	// Told is what a lost attempt at this workflow task announced: a result
	// that it held back, or one that it delivered.
	Told *task.Task `json:"told,omitempty"`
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
	if records, ok := s.host.Recorder.(archive); ok && (lineage.Reset || lineage.FirstVerdict || t.Applying()) {
		known, err := records.Get(ctx, t.ID)
		switch ahead := err == nil && known.Revision > lineage.Revision; {
		case lineage.Reset && ahead:
			return &Correction{Resume: &known}, nil
		case lineage.Reset:
			return &Correction{Resume: &t}, nil
		case ahead && t.Applying() && t.Apply.Accepted == nil && known.AwaitsDecision(),
			ahead && lineage.FirstVerdict && known.State == task.Done:
			return &Correction{Told: &known}, nil
		}
	}
	return nil, s.host.scrubber(t.ID).failure(s.host.Recorder.Record(ctx, t))
}
