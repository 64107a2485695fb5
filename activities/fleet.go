package activities

import (
	"context"
	"errors"
	"fmt"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/task"
)

// FleetRunner is a Runner that can send jobs to other machines, and serve theirs.
type FleetRunner interface {
	Runner
	// Key is the public key to which a job for this machine is sealed.
	Key() ([]byte, error)
	// Seal encrypts a task's true command and its named variables to its placement's key.
	Seal(ctx context.Context, t task.Task) ([]byte, error)
	// ReadLog returns up to limit bytes of a job's output from an offset, and the next offset.
	ReadLog(ctx context.Context, job task.ID, offset, limit int64) (data []byte, next int64, err error)
}

// Place names this machine as the one to run a task's command. It starts
// nothing, so it is harmless to repeat elsewhere.
func (s *Steps) Place(_ context.Context, t task.Task) (task.Placement, error) {
	scrub := s.host.scrubber(t.ID)
	if s.host.Runner == nil {
		return task.Placement{}, scrub.failure(task.Permanent(errors.New("this worker runs no commands")))
	}
	placement := task.Placement{Queue: s.host.Queue}
	fleet, ok := s.host.Runner.(FleetRunner)
	if t.On == "" || !ok {
		return placement, nil
	}
	placement.Job = task.ID(fmt.Sprintf("%.40s.%.16s", t.ID, envelope.Sum(fmt.Append(nil, t.Workflow, t.CreatedAt.UnixNano()))))
	var err error
	placement.Key, err = fleet.Key()
	return placement, scrub.failure(err)
}

// Seal prepares a task's command for the machine that it was placed on. It
// returns nothing where the task itself holds the true command.
func (s *Steps) Seal(ctx context.Context, t task.Task) ([]byte, error) {
	fleet, ok := s.host.Runner.(FleetRunner)
	if !ok {
		return nil, nil
	}
	sealed, err := fleet.Seal(ctx, t)
	return sealed, s.host.scrubber(t.ID).failure(err)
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
	scrub := s.host.scrubber(request.Job)
	fleet, ok := s.host.Runner.(FleetRunner)
	if !ok {
		return LogPiece{}, scrub.failure(task.Permanent(errors.New("this worker keeps no logs")))
	}
	data, next, err := fleet.ReadLog(ctx, request.Job, request.Offset, logPieceBytes)
	if err != nil {
		return LogPiece{}, scrub.failure(err)
	}
	// A piece ends between lines, so that no secret is split between two.
	full := len(data) >= logPieceBytes
	if whole := secret.WholeLines(data); (full && whole > 0) || (!full && !request.Ended) {
		data, next = data[:whole], next-int64(len(data)-whole)
	}
	format := s.host.outputFormat(request.Job)
	return LogPiece{Data: []byte(scrub().ForOutput(format).Mask(format.Decode(string(data)))), Next: next}, nil
}
