package activities

import (
	"context"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
)

// AwaitTurn returns when the host's scheduler lets the job start.
func (s *Steps) AwaitTurn(ctx context.Context, t task.Task) error {
	if s.host.Scheduler == nil {
		return nil
	}
	defer engine.Heartbeat(ctx)()
	return s.host.Scrubber(t.ID).Failure(s.host.Scheduler.AwaitTurn(ctx, t))
}
