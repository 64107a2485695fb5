package rouse

import (
	"context"
	"errors"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
)

// clientSteps are the activities in which one task steers others.
type clientSteps struct{ host Host }

// Overtake takes the held results with a new task's key off the waiting list. For
// Spec.Replace it also cancels the older jobs, and returns once they have ended.
func (s *clientSteps) Overtake(ctx context.Context, t task.Task) error {
	defer engine.Heartbeat(ctx)()
	c := NewClient(s.host.Temporal, ClientOptions{TaskQueue: activity.GetInfo(ctx).TaskQueue, Host: &s.host})
	ids, err := s.host.Store.Predecessors(ctx, t)
	for _, id := range ids {
		older, getErr := s.host.Store.Get(ctx, id)
		switch {
		case getErr != nil:
			err = errors.Join(err, getErr)
		case older.Outcome == nil && t.Replace:
			if _, cancelErr := c.Cancel(ctx, id); !errors.Is(cancelErr, ErrNothingToDo) {
				err = errors.Join(err, cancelErr)
			}
		case older.AwaitsDecision():
			_, recheckErr := c.update(ctx, older, activities.Recheck, envelope.Acceptance{})
			err = errors.Join(err, recheckErr)
		}
	}
	return err
}
