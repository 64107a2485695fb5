package workflows

import (
	"cmp"
	"errors"
	"fmt"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// maxPlacements ends the search among machines that offer themselves and never take the job.
const maxPlacements = 3

// command runs a command on one machine. It tries another only if the job never reached the first.
func (r *run) command(ctx workflow.Context) {
	for placements := 1; r.task.Outcome == nil; placements++ {
		// A placement from an earlier run may have had its start.
		unsent := r.task.Placement == nil
		for r.task.Placement == nil && r.task.Outcome == nil {
			r.place(ctx)
		}
		if unsent && r.task.Outcome == nil && r.task.Placement.Queue != workflow.GetInfo(ctx).TaskQueueName {
			r.giveUpIfReset(ctx)
		}
		switch {
		case r.task.Outcome != nil || r.runPlaced(ctx, unsent):
		case placements == maxPlacements:
			r.end(ctx, task.NotStarted, fmt.Sprintf("It was placed %d times, and no runner took it. Check that a worker serves %s.", placements, r.task.Placement.Queue))
		default:
			r.task.Placement, r.task.State = nil, task.Queued
		}
	}
}

// runPlaced reports false if the job is certain never to have reached its machine.
func (r *run) runPlaced(ctx workflow.Context, unsent bool) (reached bool) {
	var sealed []byte
	if r.task.Placement.Key != nil {
		if err := local(ctx, activities.Seal, r.task).Get(ctx, &sealed); err != nil && r.task.State != task.Running {
			r.end(ctx, task.NotStarted, cause(err))
		}
	}
	for stopped := false; r.task.Outcome == nil; unsent = false {
		// The runner gets the job and nothing else.
		job, placement := r.task, *r.task.Placement
		placement.Sealed, job.Placement, job.Envelope = sealed, &placement, nil
		if r.interrupted() && !stopped {
			stopped = true
			if err := r.onRunner(ctx, stopStep).start(ctx, "", job).Get(ctx, nil); err != nil {
				r.end(ctx, task.Lost, "It could not be stopped, and may still be running: "+r.runnerFailure(err))
				break
			}
		}
		r.markRunning(ctx)
		if err := r.watch(ctx, job); unsent && neverBegan(err) && !wasReset(ctx) {
			return false
		} else if err != nil {
			r.end(ctx, task.Lost, r.runnerFailure(err))
		}
	}
	return true
}

// neverBegan reports whether no worker took any attempt at a step. The time-out
// of a later attempt carries the failure of the one before it.
func neverBegan(err error) bool {
	timeout, ok := errors.AsType[*temporal.TimeoutError](err)
	return ok && nobodyCame(err) && timeout.Unwrap() == nil
}

func (r *run) watch(ctx workflow.Context, job task.Task) error {
	var executed activities.Executed
	ended, err := r.attend(ctx, r.onRunner(ctx, executeStep), job, &executed)
	switch {
	case err != nil || !ended:
	case executed.Stalled:
		r.task.Stalled, r.task.Tail = true, executed.Tail
		r.news(task.NoticeStalled)
		r.tell(ctx)
	default:
		r.take(executed)
	}
	return err
}

// place resolves a pool to one machine before anything starts, so that no retry
// can start the job on another.
func (r *run) place(ctx workflow.Context) {
	if r.interrupted() {
		r.end(ctx, task.Cancelled, "It was cancelled before it started.")
		return
	}
	placing := placeStep
	if r.task.On != "" {
		placing.queue, placing.patience = r.task.On, r.patience()
	}
	var placement task.Placement
	switch ended, err := r.attend(ctx, placing, r.task, &placement); {
	case nobodyCame(err):
		r.end(ctx, task.NotStarted, r.noWorker(ctx))
	case err != nil:
		r.end(ctx, task.NotStarted, cause(err))
	case ended:
		r.task.Placement = &placement
	}
}

func (r *run) patience() task.Duration { return cmp.Or(r.task.Patience, task.DefaultPatience) }

func (r *run) noWorker(ctx workflow.Context) string {
	queue := cmp.Or(r.task.On, workflow.GetInfo(ctx).TaskQueueName)
	return fmt.Sprintf("No worker took it from queue %s in %s. Check that one runs, serves that queue and knows the job.", queue, r.patience())
}

// onRunner aims a step at the job's machine. The workflow's own worker may be
// away for any time; another machine that stays away has vanished.
func (r *run) onRunner(ctx workflow.Context, s step) step {
	if queue := r.task.Placement.Queue; queue != workflow.GetInfo(ctx).TaskQueueName {
		s.queue, s.patience = queue, r.patience()
	}
	return s
}

func (r *run) runnerFailure(err error) string {
	if nobodyCame(err) {
		return fmt.Sprintf("Its runner (%s) has not answered for %s. If that machine is up, the job may still be running there.", r.task.Placement.Queue, r.patience())
	}
	return cause(err)
}
