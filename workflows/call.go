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

// call runs a function, an activity or a child workflow as the job. Unlike a
// command it cannot be reattached to, so a workflow that starts again from a
// record gives it up rather than run it twice.
func (r *run) call(ctx workflow.Context) error {
	// If this run made the record and has not started the call, Temporal lost the workflow task in between, so the job never began.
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
		return nil
	}
	r.edit().State, r.edit().CallRun = task.Running, r.id
	if err := r.mustRecord(ctx); err != nil {
		return err
	}
	r.callStarted = true
	started := workflow.Now(ctx).UTC()
	running, stop := workflow.WithCancel(ctx)
	if err := r.awaitCall(ctx, running, stop); err != nil {
		return err
	}
	stop()
	if outcome := *r.task.Outcome; outcome.StartedAt.IsZero() && outcome.Kind != task.NotStarted {
		outcome.StartedAt = started
		r.edit().Outcome = &outcome
	}
	return nil
}

// awaitCall starts the call and its timers on running, and gives the task its outcome.
func (r *run) awaitCall(ctx, running workflow.Context, stop workflow.CancelFunc) error {
	call, timeout := *r.task.Call, r.task.Timeout
	// Such an activity cannot hear of a cancel.
	deaf := call.Activity != "" && call.Heartbeat == 0
	if deaf {
		timeout = cmp.Or(timeout, defaultActivityTimeout)
	}
	future := r.startCall(running)
	timedOut := timer(running, timeout.Std())
	over := func() bool { return future.IsReady() || r.task.Interrupted != "" || timedOut() }
	if patience := r.patience().Std(); call.Workflow != "" && (timeout == 0 || patience < timeout.Std()) {
		impatient := timer(running, patience)
		if err := r.await(ctx, func() bool { return over() || impatient() }); err != nil {
			return err
		}
		if !over() && r.withdrawChild(ctx) {
			r.end(ctx, task.NotStarted, r.noWorker(ctx))
			return nil
		}
	}
	for {
		if err := r.await(ctx, over); err != nil {
			return err
		}
		if !future.IsReady() || timedOut() || !r.queuesAgain(ctx, future.Get(ctx, nil)) {
			break
		}
		future = r.startCall(running)
	}
	if future.IsReady() {
		r.collect(ctx, future)
		return nil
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
		return nil
	}
	// Whatever it answered, its last words are kept.
	r.collect(ctx, future)
	r.end(ctx, kind, "")
	return nil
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
		executed.CopyTo(r.edit())
		return
	}
	returned := activities.Returned{Outcome: r.outcomeOfCall(ctx, err)}
	if returned.Outcome.Kind == task.Failed {
		returned.Failure = cause(err)
	}
	returned.NotJSON = err == nil && future.Get(ctx, &returned.Value) != nil
	returned.Outcome.EndedAt = workflow.Now(ctx).UTC()
	err = local(ctx, activities.Summarize, r.task, returned).Get(ctx, &executed)
	if err != nil && retriesRecords(ctx) {
		// It waits for the store, if that is to have the exact result.
		err = summarizeStep.start(ctx, "", r.task, returned).Get(ctx, &executed)
	}
	if err != nil {
		r.end(ctx, returned.Outcome.Kind, "Its result could not be read: "+cause(err))
		r.edit().ResultInexact = true
		return
	}
	executed.CopyTo(r.edit())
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
