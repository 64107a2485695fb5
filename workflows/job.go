package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// IDPrefix, followed by a task's ID, is its workflow's ID.
const IDPrefix = "rouse-"

// snapshot settles the baseline. A task that another client started with a
// spec that cannot work ends as not started, so its notice says why.
func (r *run) snapshot(ctx workflow.Context) {
	if !r.task.CreatedAt.IsZero() {
		// The task already holds what this step would return, should it fail.
		_ = local(ctx, activities.Snapshot, r.task).Get(ctx, nil)
		return
	}
	info := workflow.GetInfo(ctx)
	fallbackID := task.ID(info.OriginalRunID)
	if r.task.ID == "" {
		// Any other workflow ID may be used again, and then stands for a new task.
		named, ours := strings.CutPrefix(r.task.Workflow, IDPrefix)
		if r.task.ID = task.ID(named); !ours || r.task.ID.Validate() != nil {
			r.task.ID = fallbackID
		}
	}
	var admitted task.Task
	err := snapshotStep.start(ctx, "", r.task).Get(ctx, &admitted)
	if err == nil {
		// A task that was terminated this early must still not start.
		admitted.Interrupted, admitted.Untold = r.task.Interrupted, r.task.Untold
		r.task = admitted
		return
	}
	refused := task.Spec{ID: r.task.ID, Title: string(r.task.ID)}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); (ok && failure.Type() == activities.IDTaken) || refused.ID.Validate() != nil {
		refused = task.Spec{ID: fallbackID, Title: string(fallbackID)}
	}
	r.task = task.Task{Spec: refused, Workflow: r.task.Workflow, CreatedAt: info.WorkflowStartTime.UTC()}
	r.end(ctx, task.NotStarted, cause(err))
}

// end gives the job an outcome that no runner reported.
func (r *run) end(ctx workflow.Context, kind task.OutcomeKind, detail string) {
	r.task.Outcome = &task.Outcome{Kind: kind, Detail: detail, EndedAt: workflow.Now(ctx).UTC()}
}

func (r *run) take(executed activities.Executed) {
	r.task.Outcome, r.task.Tail, r.task.Result = &executed.Outcome, executed.Tail, executed.Result
}

// execute returns when the job has ended.
func (r *run) execute(ctx workflow.Context) {
	for r.task.State == task.Queued && r.task.Waits && r.task.Outcome == nil && !r.interrupted() {
		if ended, err := r.attend(ctx, turnStep, r.task, nil); err != nil {
			r.end(ctx, task.NotStarted, cause(err))
		} else if ended {
			break
		}
	}
	switch {
	case r.task.Outcome != nil:
	case r.task.Call != nil:
		r.call(ctx)
	default:
		r.command(ctx)
	}
}

func (r *run) interrupted() bool {
	r.noteCancel()
	return r.task.Interrupted != ""
}

func (r *run) markRunning(ctx workflow.Context) {
	if r.task.State != task.Running {
		r.task.State = task.Running
		r.record(ctx)
	}
}

// command runs a command on the one machine that it is placed on.
func (r *run) command(ctx workflow.Context) {
	for r.task.Placement == nil && r.task.Outcome == nil {
		r.place(ctx)
	}
	var sealed []byte
	if r.task.Outcome == nil && r.task.Placement.Key != nil {
		if err := local(ctx, activities.Seal, r.task).Get(ctx, &sealed); err != nil && r.task.State != task.Running {
			r.end(ctx, task.NotStarted, cause(err))
		}
	}
	for stopped := false; r.task.Outcome == nil; {
		// The runner gets the job and nothing else.
		job, placement := r.task, *r.task.Placement
		placement.Sealed, job.Placement, job.Envelope = sealed, &placement, nil
		if r.interrupted() && !stopped {
			stopped = true
			if err := r.onRunner(ctx, stopStep).start(ctx, "", job).Get(ctx, nil); err != nil {
				r.end(ctx, task.Lost, "It could not be stopped, and may still be running: "+r.runnerFailure(err))
				return
			}
		}
		r.markRunning(ctx)
		r.watch(ctx, job)
	}
}

func (r *run) watch(ctx workflow.Context, job task.Task) {
	var executed activities.Executed
	switch ended, err := r.attend(ctx, r.onRunner(ctx, executeStep), job, &executed); {
	case err != nil:
		r.end(ctx, task.Lost, r.runnerFailure(err))
	case ended && executed.Stalled:
		r.task.Stalled, r.task.Tail = true, executed.Tail
		r.news(task.NoticeStalled)
		r.tell(ctx)
	case ended:
		r.take(executed)
	}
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

// attend runs a long step until it ends, or until a signal calls for a new look.
// Giving the step up does nothing to the job.
func (r *run) attend(ctx workflow.Context, s step, input task.Task, result any) (ended bool, err error) {
	drain(r.signals.reattach)
	attachment, detach := workflow.WithCancel(ctx)
	future := s.start(attachment, r.task.Title, input)
	over := func() bool { return future.IsReady() || r.signals.reattach.Len() > 0 || r.cancelDue() }
	for !over() {
		if r.unrecorded {
			r.record(ctx)
		}
		await(ctx, func() bool { return over() || r.unrecorded })
	}
	if !future.IsReady() {
		detach()
		return false, nil
	}
	return true, future.Get(ctx, result)
}
