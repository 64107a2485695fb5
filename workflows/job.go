package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// execute returns when the job has ended.
func (r *run) execute(ctx workflow.Context) error {
	if err := r.handleRequests(ctx); err != nil {
		return err
	}
	if err := r.awaitSchedule(ctx); err != nil || r.task.Outcome != nil {
		return err
	}
	runJob := r.placeAndRun
	if r.task.Call != nil {
		runJob = r.call
	}
	if err := runJob(ctx); err != nil {
		return err
	}
	// News of a running job must not reach the session after its result.
	if r.stopWake != nil {
		r.stopWake()
		r.stopWake = nil
	}
	return nil
}

// awaitSchedule returns when a queued job may start, or never will.
func (r *run) awaitSchedule(ctx workflow.Context) error {
	for r.task.Outcome == nil && r.task.State == task.Queued && r.task.Waits && r.task.Interrupted == "" {
		ended, err := r.follow(ctx, scheduleStep, r.task)
		if err != nil {
			return err
		}
		if ended != nil {
			if failure := ended.Get(ctx, nil); failure != nil {
				r.end(ctx, task.NotStarted, cause(failure))
			}
			break
		}
	}
	return nil
}

// end gives the job an outcome that no runner reported.
func (r *run) end(ctx workflow.Context, kind task.OutcomeKind, detail string) {
	r.edit().Outcome = &task.Outcome{Kind: kind, Detail: detail, EndedAt: workflow.Now(ctx).UTC()}
}

// runCommand starts the command on its machine, or reattaches to it, and returns when it has ended. sealed is
// for a machine other than the task's own. If no run has sent the job there yet, and no worker there takes
// it now, runCommand leaves the task with no outcome, so that it can be placed elsewhere.
func (r *run) runCommand(ctx workflow.Context, sealed []byte, unsent bool) error {
	for stopped := false; r.task.Outcome == nil; unsent = false {
		if r.task.State != task.Running {
			r.edit().State = task.Running
			if err := r.record(ctx); err != nil {
				return err
			}
		}
		// The runner gets the job and nothing else.
		job, placement := r.task, *r.task.Placement
		placement.Sealed, job.Placement, job.Envelope = sealed, &placement, nil
		if r.task.Interrupted != "" && !stopped {
			stopped = true
			if failure := r.onRunner(ctx, stopStep).start(ctx, "", job).Get(ctx, nil); failure != nil {
				r.end(ctx, task.Lost, "It could not be stopped, and may still be running: "+r.runnerFailure(failure))
				break
			}
		}
		if err := r.startWake(ctx); err != nil {
			return err
		}
		ended, err := r.follow(ctx, r.onRunner(ctx, executeStep), job)
		if err != nil {
			return err
		} else if ended == nil {
			continue
		}
		var executed activities.Executed
		switch failure := ended.Get(ctx, &executed); {
		case unsent && neverBegan(failure) && !wasReset(ctx):
			return nil
		case failure != nil:
			r.end(ctx, task.Lost, r.runnerFailure(failure))
		case executed.Event == nil:
			executed.CopyTo(r.edit())
		default:
			if err := r.announceEvent(ctx, *executed.Event); err != nil {
				return err
			}
		}
	}
	return nil
}

// follow runs a long step, and returns it once it has ended. It returns nil if a cancel
// or a reattach calls for a new look first. Giving the step up does nothing to the job.
func (r *run) follow(ctx workflow.Context, s step, input task.Task) (ended workflow.Future, err error) {
	r.reattach = false
	attached, detach := workflow.WithCancel(ctx)
	future := s.start(attached, r.task.Title, input)
	err = r.await(ctx, func() bool { return future.IsReady() || r.reattach || r.task.Interrupted != input.Interrupted })
	if err != nil || future.IsReady() {
		return future, err
	}
	detach()
	return nil, nil
}
