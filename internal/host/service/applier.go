package service

import (
	"context"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/local"
	"github.com/rouse/rouse/task"
)

// applier applies a shared task's result on whichever replica gets the step. It
// is no rouse.ResultHolder, so the result always comes from the store.
type applier struct {
	machine rouse.Applier
	config  func() config.Config
}

// Apply implements rouse.Applier.
func (a applier) Apply(ctx context.Context, t task.Task, gate rouse.Gate) error {
	// A result may wait for days, and the config may have changed since its dispatch.
	settings := a.config()
	if err := settings.Allows(task.Spec{Delivery: t.Delivery}); err != nil {
		return task.Permanent(err)
	}
	if t.Delivery.AppliesOverHTTP() {
		return local.ApplyOverHTTP(ctx, t, gate, settings.Fleet.ApplyToken)
	}
	if t.Placement == nil {
		// The machine then checks that a directory with this ID is this very task's, and not an expired one's with its result.
		t.Placement = &task.Placement{}
	}
	return a.machine.Apply(ctx, t, gate)
}
