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
	if err := r.awaitSlot(ctx); err != nil || r.task.Outcome != nil {
		return err
	}
	runJob := r.placeAndRun
	if r.task.AtApp() {
		runJob = r.runAtApp
	} else if r.task.Call != nil {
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

// awaitSlot returns when the host's limits have room for the job. A job that waits costs nothing until it is signalled.
func (r *run) awaitSlot(ctx workflow.Context) error {
	if !r.task.NeedsSlot || r.task.State != task.Queued {
		return nil
	}
	var granted bool
	if r.task.Interrupted == "" {
		untilDone(ctx, activities.AskForSlot, &granted, r.task)
	}
	err := r.await(ctx, func() bool { return granted || r.hasSlot || r.task.Interrupted != "" })
	if err == nil && r.task.Interrupted != "" {
		r.end(ctx, task.Cancelled, "It was cancelled before it started.")
	}
	return err
}

// runAtApp runs a job in the product's app. The store has the claim on each of its attempts,
// so any worker can reattach to it, as the one machine of a command can.
func (r *run) runAtApp(ctx workflow.Context) error {
	r.edit().State = task.Running
	if err := r.mustRecord(ctx); err != nil {
		return err
	}
	return r.runAttached(ctx, nil, false)
}

// end gives the job an outcome that no runner reported.
func (r *run) end(ctx workflow.Context, kind task.OutcomeKind, detail string) {
	r.edit().Outcome = &task.Outcome{Kind: kind, Detail: detail, EndedAt: workflow.Now(ctx).UTC()}
}

// runAttached starts the job through its runner, or reattaches to it, and returns when it has ended. sealed is
// for a machine other than the task's own. If no run has sent the job there yet, and no worker there takes
// it now, runAttached leaves the task with no outcome, so that it can be placed elsewhere.
func (r *run) runAttached(ctx workflow.Context, sealed []byte, unsent bool) error {
	for stopped := false; r.task.Outcome == nil; unsent = false {
		if r.task.State != task.Running {
			r.edit().State = task.Running
			if err := r.record(ctx); err != nil {
				return err
			}
			if r.endsBriefly(ctx) {
				return nil
			}
		}
		// The runner gets the job and nothing else.
		job := r.task
		if job.Envelope = nil; job.Placement != nil {
			job.Placement = new(*job.Placement)
			job.Placement.Sealed = sealed
		}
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

// endsBriefly starts the job from within the workflow task, and reports whether it has ended at once.
// Any news of a job that goes on is still there for the activity that follows.
func (r *run) endsBriefly(ctx workflow.Context) bool {
	if !r.task.TriesLocally || r.task.Interrupted != "" {
		return false
	}
	job := r.task
	job.Envelope = nil
	var executed *activities.Executed
	if labelledLocal(ctx, job.Title, 0, activities.ExecuteBriefly, job).Get(ctx, &executed) != nil || executed == nil || executed.Event != nil {
		return false
	}
	executed.CopyTo(r.edit())
	return true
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
