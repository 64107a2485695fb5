package workflows

import (
	"cmp"
	"strings"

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
	r.task.ID = cmp.Or(r.task.ID, task.ID(strings.TrimPrefix(info.WorkflowExecution.ID, IDPrefix)))
	r.task.State = task.Queued
	var admitted task.Task
	if err := snapshotStep.start(ctx, "", r.task).Get(ctx, &admitted); err != nil {
		r.task.Title = cmp.Or(r.task.Title, string(r.task.ID))
		r.task.CreatedAt = info.WorkflowStartTime.UTC()
		r.task.Outcome = &task.Outcome{Kind: task.NotStarted, Detail: cause(err)}
		return
	}
	r.task = admitted
}

// execute returns when the job has ended.
func (r *run) execute(ctx workflow.Context) {
	stopped := false
	for r.task.Outcome == nil {
		r.noteCancel()
		if r.task.Interrupted != "" && !stopped {
			stopped = true
			if err := stopStep.start(ctx, "", r.task).Get(ctx, nil); err != nil {
				r.task.Outcome = &task.Outcome{Kind: task.Lost, Detail: "it could not be stopped, and may still be running: " + cause(err)}
				return
			}
		}
		if r.task.State != task.Running {
			r.task.State = task.Running
			r.record(ctx)
		}
		r.watchJob(ctx)
	}
}

// watchJob attaches to the job until it ends or a signal calls for a new look.
// Giving up an attachment does nothing to the job.
func (r *run) watchJob(ctx workflow.Context) {
	drain(r.signals.reattach)
	attachment, detach := workflow.WithCancel(ctx)
	ended := executeStep.start(attachment, r.task.Title, r.task)
	await(ctx, func() bool { return ended.IsReady() || r.signals.reattach.Len() > 0 || r.cancelDue() })
	if !ended.IsReady() {
		detach()
		return
	}
	var executed activities.Executed
	if err := ended.Get(ctx, &executed); err != nil {
		executed.Outcome = task.Outcome{Kind: task.Lost, Detail: cause(err)}
	}
	r.task.Outcome, r.task.Tail, r.task.Result = &executed.Outcome, executed.Tail, executed.Result
}
