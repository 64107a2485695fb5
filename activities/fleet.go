package activities

import (
	"context"
	"errors"
	"fmt"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// Place names this machine as the one to run a task's command. It starts
// nothing, so it is harmless to repeat elsewhere.
func (s *Steps) Place(_ context.Context, t task.Task) (task.Placement, error) {
	scrub := s.host.Scrubber(t.ID)
	if s.host.Runner == nil {
		return task.Placement{}, scrub.Failure(task.Permanent(errors.New("this worker runs no commands")))
	}
	placement := task.Placement{Queue: s.host.Queue}
	fleet, ok := s.host.Runner.(parts.FleetRunner)
	if t.On == "" || !ok {
		return placement, nil
	}
	placement.Job = task.ID(fmt.Sprintf("%.40s.%.16s", t.ID, envelope.Sum(fmt.Append(nil, t.Workflow, t.CreatedAt.UnixNano()))))
	var err error
	placement.Key, err = fleet.Key()
	return placement, scrub.Failure(err)
}

// Seal prepares a task's command for the machine that it was placed on. It
// returns nothing where the task itself holds the true command.
func (s *Steps) Seal(ctx context.Context, t task.Task) ([]byte, error) {
	fleet, ok := s.host.Runner.(parts.FleetRunner)
	if !ok {
		return nil, nil
	}
	sealed, err := fleet.Seal(ctx, t)
	return sealed, s.host.Scrubber(t.ID).Failure(err)
}

// logPieceBytes keeps a piece of a log under Temporal's warning size for payloads.
const logPieceBytes = 256 << 10

// LogRequest asks a fleet machine for the next piece of a job's output.
type LogRequest struct {
	Job    task.ID `json:"job"`
	Offset int64   `json:"offset"`
	// Ended says that the job is over, so a last line with no end is whole.
	Ended bool `json:"ended,omitempty"`
}

// LogPiece is a piece of a job's output, masked. It is empty at the log's end.
type LogPiece struct {
	Data []byte `json:"data,omitempty"`
	Next int64  `json:"next"`
}

// ReadLog reads a piece of the log of a job that this machine runs for another.
func (s *Steps) ReadLog(ctx context.Context, request LogRequest) (LogPiece, error) {
	scrub := s.host.Scrubber(request.Job)
	fleet, ok := s.host.Runner.(parts.FleetRunner)
	if !ok {
		return LogPiece{}, scrub.Failure(task.Permanent(errors.New("this worker keeps no logs")))
	}
	data, next, err := fleet.ReadLog(ctx, request.Job, request.Offset, logPieceBytes)
	if err != nil {
		return LogPiece{}, scrub.Failure(err)
	}
	// A piece ends between lines, so that no secret is split between two.
	full := len(data) >= logPieceBytes
	if whole := secret.WholeLines(data); (full && whole > 0) || (!full && !request.Ended) {
		data, next = data[:whole], next-int64(len(data)-whole)
	}
	format := s.host.OutputFormat(request.Job)
	return LogPiece{Data: []byte(scrub().ForOutput(format).Mask(format.Decode(string(data)))), Next: next}, nil
}
