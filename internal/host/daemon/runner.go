package daemon

import (
	"context"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/local"
	"github.com/rouse/rouse/internal/plumbing/keyed"
	"github.com/rouse/rouse/task"
)

// handOver is how long after a job's end its workflow may take to record it.
const handOver = 5 * time.Second

// runner is the machine's runner, and knows which jobs this process is watching.
type runner struct {
	*local.Machine
	attached       keyed.Tally[task.ID]
	forgetWorkflow func(task.ID)
}

// Forget implements rouse.Forgetter.
func (r *runner) Forget(id task.ID) error {
	r.forgetWorkflow(id)
	return r.Machine.Forget(id)
}

// Run implements rouse.Runner.
func (r *runner) Run(ctx context.Context, t task.Task) (rouse.Exit, error) {
	release := r.attached.Hold(t.ID)
	exit, err := r.Machine.Run(ctx, t)
	if err != nil {
		release()
		return exit, err
	}
	time.AfterFunc(handOver, func() {
		release()
		if t.JobID() != t.ID && !exit.Stalled && exit.Event == nil {
			// No record here will say when a fleet's task is done, and nothing more of it runs here.
			_ = r.Retire(t.JobID())
		}
	})
	return exit, nil
}
