package workflows

import (
	"cmp"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// maxPlacements ends the search among machines that offer themselves and never take the job.
const maxPlacements = 3

// placeAndRun runs a command on one machine. It tries another only if the job never reached the first.
func (r *run) placeAndRun(ctx workflow.Context) error {
	for placements := 1; r.task.Outcome == nil; placements++ {
		// A placement from an earlier run may have had its start.
		unsent := r.task.Placement == nil
		if unsent {
			if err := r.place(ctx); err != nil {
				return err
			}
		}
		if err := r.runAttached(ctx, r.seal(ctx, unsent), unsent); err != nil || r.task.Outcome != nil {
			return err
		}
		if placements == maxPlacements {
			r.end(ctx, task.NotStarted, fmt.Sprintf("It was placed %d times, and no runner took it. Check that a worker serves %s.", placements, r.task.Placement.Queue))
		} else {
			// This is no edit: until there is another machine, the record goes on naming the one that was tried.
			r.task.Placement, r.task.State = nil, task.Queued
		}
	}
	return nil
}

// place resolves a pool to one machine before anything starts, so that no retry
// can start the job on another.
func (r *run) place(ctx workflow.Context) error {
	for r.task.Placement == nil && r.task.Outcome == nil {
		if r.task.Interrupted != "" {
			r.end(ctx, task.Cancelled, "It was cancelled before it started.")
			break
		}
		ended, err := r.follow(ctx, r.onJobQueue(placeStep), r.task)
		if err != nil {
			return err
		} else if ended == nil {
			continue
		}
		var placement task.Placement
		switch failure := ended.Get(ctx, &placement); {
		case failure == nil:
			r.edit().Placement = &placement
		case r.queuesAgain(ctx, failure):
		case nobodyCame(failure):
			r.end(ctx, task.NotStarted, r.noWorker(ctx))
		default:
			r.end(ctx, task.NotStarted, cause(failure))
		}
	}
	if r.task.Outcome != nil || r.task.Placement.Queue == workflow.GetInfo(ctx).TaskQueueName {
		return nil
	}
	r.giveUpIfReset(ctx)
	// After a recovery, only the record says which machine may have the job.
	r.edit().State = task.Running
	return r.mustRecord(ctx)
}

// seal encrypts the command for a machine that has a key. A job that may have started is followed even without it.
func (r *run) seal(ctx workflow.Context, unsent bool) (sealed []byte) {
	if r.task.Outcome == nil && r.task.Placement.Key != nil {
		if err := local(ctx, activities.Seal, r.task).Get(ctx, &sealed); err != nil && unsent {
			r.end(ctx, task.NotStarted, cause(err))
		}
	}
	return sealed
}

// onJobQueue aims a step at the queue that the spec names, if it names one.
func (r *run) onJobQueue(s step) step {
	if r.task.On != "" {
		s.queue, s.patience = r.task.On, r.queueTime()
	}
	return s
}

// onRunner aims a step at the job's machine. The workflow's own worker may be
// away for any time; another machine that stays away has vanished.
func (r *run) onRunner(ctx workflow.Context, s step) step {
	if placed := r.task.Placement; placed != nil && placed.Queue != workflow.GetInfo(ctx).TaskQueueName {
		s.queue, s.patience = placed.Queue, r.patience()
	}
	return s
}

func (r *run) patience() task.Duration { return cmp.Or(r.task.Patience, task.DefaultPatience) }

// nobodyCame reports whether a step failed because no worker polled its queue.
func nobodyCame(err error) bool {
	timeout, ok := errors.AsType[*temporal.TimeoutError](err)
	return ok && timeout.TimeoutType() == enums.TIMEOUT_TYPE_SCHEDULE_TO_START
}

// neverBegan reports whether no worker took any attempt at a step. The time-out
// of a later attempt carries the failure of the one before it.
func neverBegan(err error) bool {
	timeout, ok := errors.AsType[*temporal.TimeoutError](err)
	return ok && nobodyCame(err) && timeout.Unwrap() == nil
}

func (r *run) noWorker(ctx workflow.Context) string {
	queue := cmp.Or(r.task.On, workflow.GetInfo(ctx).TaskQueueName)
	return fmt.Sprintf("No worker took it from queue %s in %s. Check that one runs, serves that queue and knows the job.", queue, r.patience())
}

func (r *run) runnerFailure(err error) string {
	if nobodyCame(err) {
		return fmt.Sprintf("Its runner (%s) has not answered for %s. If that machine is up, the job may still be running there.", r.task.Placement.Queue, r.patience())
	}
	return cause(err)
}
