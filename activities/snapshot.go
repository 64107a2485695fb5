package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/admission"
	"github.com/rouse/rouse/task"
)

// Snapshot takes in a task that Load did not know. Anyone may have written it,
// so the host vets it. A baseline that dispatch took is kept, so that an edit since then counts.
func (s *Steps) Snapshot(ctx context.Context, t task.Task) (task.Task, error) {
	defer engine.Heartbeat(ctx)()
	admitted, err := admission.TakeIn(ctx, s.host, t, activity.GetInfo(ctx))
	return admitted, s.host.Scrubber(t.ID).Failure(err)
}
