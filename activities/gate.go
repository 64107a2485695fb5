package activities

import (
	"cmp"
	"context"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// Rehashed is what changed, and how much of NoticeBudget it took to find out.
type Rehashed struct {
	Delta envelope.Delta `json:"changes,omitempty"`
	Began time.Time      `json:"began"`
	Spent time.Duration  `json:"spent"`
	// ClassifierTimeout is the host's, by which the workflow waits longer for Classify.
	ClassifierTimeout time.Duration `json:"classifier_timeout,omitempty"`
	// Unreachable says why no wake need be tried, if that is already known.
	Unreachable string `json:"unreachable,omitempty"`
	// ResultFile is the result as the verdict found it, for a task with an apply.
	ResultFile *task.ResultFile `json:"result_file,omitempty"`
}

// Rehash reads the envelope again and compares it with the baseline.
func (s *Steps) Rehash(ctx context.Context, t task.Task) (Rehashed, error) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, gate.NoticeBudget)
	defer cancel()
	delta, _ := gate.Rehash(ctx, s.host, t, parts.AtDelivery)
	var unreachable string
	if waker, ok := s.host.Waker.(*parts.MergingWaker); ok && waker.Unreachable != nil && t.Delivery.Wake {
		unreachable = waker.Unreachable(ctx, t)
	}
	file, _ := gate.ReadResult(s.host, t)
	return Rehashed{
		Delta: delta, Began: began.UTC(), Spent: time.Since(began), ClassifierTimeout: s.host.ClassifierTimeout, Unreachable: unreachable, ResultFile: file,
	}, nil
}

// Classify gives the verdict on what Rehash found.
func (s *Steps) Classify(ctx context.Context, t task.Task, rehashed Rehashed) (envelope.Verdict, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(rehashed.ClassifierTimeout, gate.NoticeBudget-rehashed.Spent))
	defer cancel()
	return gate.VerdictOf(t, rehashed.Began, gate.Rule(ctx, s.host, t, rehashed.Delta)), nil
}
