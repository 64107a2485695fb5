package daemon

import (
	"context"
	"fmt"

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
	return a.d.machine.Apply(ctx, t, gate)
}
