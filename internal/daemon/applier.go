package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/task"
)

// applier is the machine's applier, closed to a workflow that was reset to
// before a verdict or a decision that people have since been told of.
type applier struct{ d *Daemon }

// Apply implements rouse.Applier.
func (a applier) Apply(ctx context.Context, t task.Task, gate rouse.Gate) error {
	known, err := a.d.records.Get(ctx, t.ID)
	superseded := err == nil && known.Revision >= t.Revision && known.Apply != nil && !known.Applying()
	if superseded && !a.d.Home.Task(t.ID).Has(home.ApplyClaim) {
		return fmt.Errorf("%w: its workflow was reset after the result had been held back", rouse.ErrConflict)
	}
	var gone error
	err = a.d.machine.Apply(ctx, t, func(ctx context.Context) (judgement rouse.Judgement) {
		judgement, gone = a.confirmed(ctx, gate)
		return judgement
	})
	return cmp.Or(gone, err)
}

// confirmTimeout bounds the gap that the question to Temporal opens between the gate and the apply.
const confirmTimeout = time.Second

// confirmed lets an apply proceed only while Temporal still wants this attempt.
// The workflow may have been terminated or reset during a wait for the lock or
// a slow probe, and the ordinary heartbeat would tell seconds later.
func (a applier) confirmed(ctx context.Context, gate rouse.Gate) (rouse.Judgement, error) {
	for {
		judgement := gate(ctx)
		if !judgement.Proceed {
			return judgement, nil
		}
		asking, cancel := context.WithTimeout(ctx, confirmTimeout)
		err := a.d.Temporal.RecordActivityHeartbeat(asking, activity.GetInfo(ctx).TaskToken)
		cancel()
		if err == nil {
			return judgement, nil
		}
		if _, unwanted := errors.AsType[*serviceerror.NotFound](err); unwanted || !sleep(ctx, confirmTimeout) {
			return rouse.Judgement{}, err
		}
	}
}
