package activities

import (
	"context"

	"github.com/rouse/rouse/internal/engine/apply"
	"github.com/rouse/rouse/task"
)

// Applied is what became of an apply.
type Applied = apply.Applied

// Apply judges and applies in one step, inside the targets' locks.
func (s *Steps) Apply(ctx context.Context, t task.Task) (Applied, error) {
	return apply.Attempt(ctx, s.host, t)
}
