package workflows

import (
	"errors"
	"strings"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// IDPrefix goes before a task's ID to make its workflow's.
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

// giveUpIfReset keeps a reset from starting a job that the run before it may have
// started. A host with a recorder never gets that far: it resumes from its record.
func (r *run) giveUpIfReset(ctx workflow.Context) {
	if wasReset(ctx) {
		r.record(ctx)
		r.end(ctx, task.Lost, "Its workflow was reset, so the job may have run already. It was not started again.")
	}
}

// wasReset puts its answer in the history, since a later reset would change it.
func wasReset(ctx workflow.Context) (reset bool) {
	_ = workflow.SideEffect(ctx, func(ctx workflow.Context) any { return isReset(workflow.GetInfo(ctx)) }).Get(&reset)
	return reset
}

func isReset(info *workflow.Info) bool {
	return info.OriginalRunID != "" && info.OriginalRunID != info.WorkflowExecution.RunID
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
