package workflows

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// defaultActivityTimeout ends the wait for an activity that has no heartbeat
// and no time-out, whose worker's crash nothing else would show.
const defaultActivityTimeout = task.Duration(24 * time.Hour)

// call runs a function, an activity or a child workflow as the job. Unlike a
// command it cannot be reattached to, so a workflow that starts again from a
// record gives it up rather than run it twice.
func (r *run) call(ctx workflow.Context) {
	switch {
	case r.interrupted():
		r.end(ctx, task.Cancelled, "")
		return
	case r.task.State == task.Running:
		r.end(ctx, task.Lost, "Its workflow was lost while it ran. It was not started again.")
		return
	}
	r.markRunning(ctx)
	started := workflow.Now(ctx).UTC()
	running, stop := workflow.WithCancel(ctx)
	defer stop()
	future := r.startCall(running)
	timeout := r.task.Timeout
	if r.task.Call.Activity != "" && r.task.Call.Heartbeat == 0 {
		timeout = cmp.Or(timeout, defaultActivityTimeout)
	}
	_, _ = workflow.AwaitWithTimeout(running, cmp.Or(timeout.Std(), forever), func() bool { return future.IsReady() || r.cancelDue() })
	switch {
	case future.IsReady():
		r.collect(ctx, future)
	case r.interrupted():
		r.end(ctx, task.Cancelled, "")
	default:
		r.end(ctx, task.TimedOut, "It was told to stop at its time-out of "+timeout.String()+".")
	}
	if outcome := *r.task.Outcome; outcome.StartedAt.IsZero() && outcome.Kind != task.NotStarted {
		outcome.StartedAt = started
		r.task.Outcome = &outcome
	}
}

func (r *run) startCall(ctx workflow.Context) workflow.Future {
	call := *r.task.Call
	var args []any
	if call.Input != nil {
		args = []any{call.Input}
	}
	if call.Workflow != "" {
		return workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
			WorkflowID:            r.task.Workflow + "/job",
			TaskQueue:             r.task.On,
			WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
			ParentClosePolicy:     enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
			StaticSummary:         Markdown(r.task.Title),
		}), call.Workflow, args...)
	}
	job := step{name: call.Activity, attempts: int32(max(call.Attempts, 1)), period: forever, maxBackoff: time.Minute, heartbeat: call.Heartbeat.Std()}
	if r.task.On != "" {
		job.queue, job.patience = r.task.On, r.patience()
	}
	if call.Function != "" {
		job.name, job.heartbeat, args = activities.Call, cmp.Or(job.heartbeat, functionHeartbeat), []any{r.task}
	}
	return job.start(ctx, r.task.Title, args...)
}

func (r *run) collect(ctx workflow.Context, future workflow.Future) {
	var executed activities.Executed
	returned := activities.Returned{Outcome: task.Outcome{Kind: task.Succeeded, EndedAt: workflow.Now(ctx).UTC()}}
	var err error
	if r.task.Call.Function == "" {
		err = future.Get(ctx, &returned.Value)
	} else if err = future.Get(ctx, &executed); err == nil {
		r.take(executed)
		return
	}
	_, startedBefore := errors.AsType[*temporal.ChildWorkflowExecutionAlreadyStartedError](err)
	switch {
	case err == nil:
	case nobodyCame(err):
		r.end(ctx, task.NotStarted, r.noWorker())
		return
	case startedBefore:
		r.end(ctx, task.Lost, "It had been started before, and was not started again.")
		return
	case temporal.IsTimeoutError(err) && r.task.Call.Workflow == "", r.task.Call.Function != "":
		r.end(ctx, task.Lost, "The worker that ran it stopped.")
		return
	default:
		returned.Outcome.Kind, returned.Failure = task.Failed, cause(err)
	}
	if err := local(ctx, activities.Summarize, r.task, returned).Get(ctx, &executed); err != nil {
		r.end(ctx, returned.Outcome.Kind, "Its result could not be read: "+cause(err))
		return
	}
	r.take(executed)
}
