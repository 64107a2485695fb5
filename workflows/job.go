package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// execute returns when the job has ended.
func (r *run) execute(ctx workflow.Context) {
	r.handleRequests(ctx)
	for r.task.Outcome == nil && r.task.State == task.Queued && r.task.Waits && r.task.Interrupted == "" {
		if ended, err := r.follow(ctx, turnStep, r.task, nil); err != nil {
			r.end(ctx, task.NotStarted, cause(err))
		} else if ended {
			break
		}
	}
	switch {
	case r.task.Outcome != nil:
		return
	case r.task.Call != nil:
		r.call(ctx)
	default:
		r.placeAndRun(ctx)
	}
	// News of a running job must not reach the session after its result.
	if r.stopWake != nil {
		r.stopWake()
		r.stopWake = nil
	}
}

// end gives the job an outcome that no runner reported.
func (r *run) end(ctx workflow.Context, kind task.OutcomeKind, detail string) {
	r.task.Outcome = &task.Outcome{Kind: kind, Detail: detail, EndedAt: workflow.Now(ctx).UTC()}
}

// runCommand starts the command on its machine, or reattaches to it, and returns
// when it has ended. sealed is for a machine other than the task's own. It
// reports whether the first attempt found no worker there.
func (r *run) runCommand(ctx workflow.Context, sealed []byte) (unreached bool, err error) {
	for stopped, first := false, true; r.task.Outcome == nil; first = false {
		if r.task.State != task.Running {
			r.task.State, r.changed = task.Running, true
			r.record(ctx)
		}
		// The runner gets the job and nothing else.
		job, placement := r.task, *r.task.Placement
		placement.Sealed, job.Placement, job.Envelope = sealed, &placement, nil
		if r.task.Interrupted != "" && !stopped {
			stopped = true
			if err := r.onRunner(ctx, stopStep).start(ctx, "", job).Get(ctx, nil); err != nil {
				r.end(ctx, task.Lost, "It could not be stopped, and may still be running: "+r.runnerFailure(err))
				break
			}
		}
		r.startWake(ctx)
		var executed activities.Executed
		switch ended, err := r.follow(ctx, r.onRunner(ctx, executeStep), job, &executed); {
		case err != nil:
			return first && neverBegan(err), err
		case !ended:
		case executed.Event != nil:
			r.announceEvent(ctx, *executed.Event)
		default:
			executed.CopyTo(&r.task)
		}
	}
	return false, nil
}

// follow runs a long step until it ends, or until a cancel or a reattach calls
// for a new look. Giving the step up does nothing to the job.
func (r *run) follow(ctx workflow.Context, s step, input task.Task, result any) (ended bool, err error) {
	r.reattach = false
	attached, detach := workflow.WithCancel(ctx)
	future := s.start(attached, r.task.Title, input)
	r.await(ctx, func() bool { return future.IsReady() || r.reattach || r.task.Interrupted != input.Interrupted })
	if !future.IsReady() {
		detach()
		return false, nil
	}
	return true, future.Get(ctx, result)
}
