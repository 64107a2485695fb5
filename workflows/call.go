package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

const (
	// defaultActivityTimeout ends the wait for an activity that has no heartbeat
	// and no time-out, whose worker's crash nothing else would show.
	defaultActivityTimeout = task.Duration(24 * time.Hour)
	// stopGrace is how long a call that was told to stop has to do so. An
	// activity hears of it only with its next heartbeat.
	stopGrace = 15 * time.Second
)

var withdrawStep = step{name: activities.Withdraw, attempts: 10, period: forever, maxBackoff: 10 * time.Second, heartbeat: stepHeartbeat}

// call runs a function, an activity or a child workflow as the job. Unlike a
// command it cannot be reattached to, so a workflow that starts again from a
// record gives it up rather than run it twice.
func (r *run) call(ctx workflow.Context) {
	// A record that this very run made may be that of a workflow task that was lost before the job began.
	begun := r.callStarted || (r.task.State == task.Running && r.task.CallRun != r.id)
	switch {
	case r.task.Interrupted != "":
		r.end(ctx, task.Cancelled, "")
	case begun:
		r.end(ctx, task.Lost, "Its workflow was lost while it ran. It was not started again.")
	default:
		r.giveUpIfReset(ctx)
	}
	if r.task.Outcome != nil {
		return
	}
	r.task.State, r.task.CallRun, r.changed = task.Running, r.id, true
	r.mustRecord(ctx)
	r.callStarted = true
	started := workflow.Now(ctx).UTC()
	r.awaitCall(ctx)
	if outcome := *r.task.Outcome; outcome.StartedAt.IsZero() && outcome.Kind != task.NotStarted {
		outcome.StartedAt = started
		r.task.Outcome = &outcome
	}
}

func (r *run) awaitCall(ctx workflow.Context) {
	running, stop := workflow.WithCancel(ctx)
	defer stop()
	call, timeout := *r.task.Call, r.task.Timeout
	deaf := call.Activity != "" && call.Heartbeat == 0
	if deaf {
		timeout = cmp.Or(timeout, defaultActivityTimeout)
	}
	future := r.startCall(running)
	timedOut := timer(running, timeout.Std())
	over := func() bool { return future.IsReady() || r.task.Interrupted != "" || timedOut() }
	if patience := r.patience().Std(); call.Workflow != "" && (timeout == 0 || patience < timeout.Std()) {
		impatient := timer(running, patience)
		if r.await(ctx, func() bool { return over() || impatient() }); !over() && r.withdrawChild(ctx) {
			r.end(ctx, task.NotStarted, r.noWorker(ctx))
			return
		}
	}
	for r.await(ctx, over); future.IsReady() && !timedOut() && r.queuesAgain(ctx, future.Get(ctx, nil)); r.await(ctx, over) {
		future = r.startCall(running)
	}
	if future.IsReady() {
		r.collect(ctx, future)
		return
	}
	kind := task.TimedOut
	if r.task.Interrupted != "" {
		kind = task.Cancelled
	}
	stop()
	if !deaf {
		_, _ = workflow.AwaitWithTimeout(ctx, stopGrace, future.IsReady)
	}
	if !future.IsReady() {
		r.end(ctx, kind, "It was told to stop, and may still be running.")
		return
	}
	// Whatever it answered, its last words are kept.
	r.collect(ctx, future)
	r.end(ctx, kind, "")
}

// timer returns a function that reports whether the time is up. With no duration, it never is.
func timer(ctx workflow.Context, duration time.Duration) func() bool {
	if duration == 0 {
		return func() bool { return false }
	}
	return workflow.NewTimer(ctx, duration).IsReady
}

func (r *run) childID() string { return ChildID(r.task) }

// ChildID is the ID of the child workflow that is a task's job. It holds the time
// of dispatch, since the task's own ID may be used again for another task.
func ChildID(t task.Task) string {
	return fmt.Sprintf("%s/job/%d", t.Workflow, t.CreatedAt.UnixMilli())
}

func (r *run) withdrawChild(ctx workflow.Context) (withdrawn bool) {
	return withdrawStep.start(ctx, "", r.childID()).Get(ctx, &withdrawn) == nil && withdrawn
}

func (r *run) startCall(ctx workflow.Context) workflow.Future {
	call := *r.task.Call
	var args []any
	if call.Input != nil {
		args = []any{call.Input}
	}
	if call.Workflow != "" {
		return workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
			WorkflowID:          r.childID(),
			TaskQueue:           r.task.On,
			ParentClosePolicy:   enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
			WaitForCancellation: true,
			StaticSummary:       Markdown(r.task.Title),
			// A workflow that was reset must not run its job again.
			WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		}), call.Workflow, args...)
	}
	name, options := call.Activity, workflow.ActivityOptions{
		Summary:                Markdown(r.task.Title),
		TaskQueue:              r.task.On,
		ScheduleToCloseTimeout: forever,
		HeartbeatTimeout:       call.Heartbeat.Std(),
		WaitForCancellation:    true,
		RetryPolicy:            &temporal.RetryPolicy{MaximumInterval: time.Minute, MaximumAttempts: int32(max(call.Attempts, 1))},
	}
	if r.task.On != "" {
		options.ScheduleToStartTimeout = r.queueTime().Std()
	}
	if call.Function != "" {
		name, options.HeartbeatTimeout, args = activities.Call, cmp.Or(options.HeartbeatTimeout, functionHeartbeat), []any{r.task}
	}
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), name, args...)
}

func (r *run) collect(ctx workflow.Context, future workflow.Future) {
	var executed activities.Executed
	err := future.Get(ctx, nil)
	if err == nil && r.task.Call.Function != "" && future.Get(ctx, &executed) == nil {
		executed.CopyTo(&r.task)
		return
	}
	returned := activities.Returned{Outcome: r.outcomeOfCall(ctx, err)}
	if returned.Outcome.Kind == task.Failed {
		returned.Failure = cause(err)
	}
	returned.NotJSON = err == nil && future.Get(ctx, &returned.Value) != nil
	returned.Outcome.EndedAt = workflow.Now(ctx).UTC()
	if err := local(ctx, activities.Summarize, r.task, returned).Get(ctx, &executed); err != nil {
		r.end(ctx, returned.Outcome.Kind, "Its result could not be read: "+cause(err))
		r.task.ResultInexact = true
		return
	}
	executed.CopyTo(&r.task)
}

func (r *run) outcomeOfCall(ctx workflow.Context, err error) task.Outcome {
	// Only the outermost cause is the job's own. A child may fail because a step of it timed out.
	switch errors.Unwrap(err).(type) { //nolint:errorlint // See above.
	case *temporal.TimeoutError:
		switch {
		case r.task.Call.Workflow != "":
			return task.Outcome{Kind: task.TimedOut}
		case neverBegan(err):
			return task.Outcome{Kind: task.NotStarted, Detail: r.noWorker(ctx)}
		}
		return task.Outcome{Kind: task.Lost, Detail: activities.WorkerStopped}
	case *temporal.CanceledError:
		return task.Outcome{Kind: task.Cancelled}
	case *temporal.TerminatedError:
		return task.Outcome{Kind: task.Lost, Detail: fmt.Sprintf("Its workflow %s was terminated.", r.childID())}
	case *temporal.ChildWorkflowExecutionAlreadyStartedError:
		return task.Outcome{Kind: task.Lost, Detail: "It had been started before, and was not started again."}
	}
	switch {
	case err == nil:
		return task.Outcome{Kind: task.Succeeded}
	// A function's own failure comes as a result. An error is its worker's.
	case r.task.Call.Function != "":
		return task.Outcome{Kind: task.Lost, Detail: "The worker that took it stopped, or lacks the plugin."}
	}
	return task.Outcome{Kind: task.Failed}
}
