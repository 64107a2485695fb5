package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// queuesAgain reports whether a step that no worker took should go back into the
// job's queue, because its workers are only busy. The step then waits twice as
// long, so that it gets to the front of a long queue, and the history stays short.
func (r *run) queuesAgain(ctx workflow.Context, err error) (busy bool) {
	if !neverBegan(err) || r.task.On == "" || r.task.Interrupted != "" || local(ctx, activities.Busy, r.task.On).Get(ctx, &busy) != nil || !busy {
		return false
	}
	r.queueing = 2 * r.queueTime()
	return true
}

// queueTime is how long a step may now wait in the job's queue.
func (r *run) queueTime() task.Duration { return max(r.queueing, r.patience()) }
