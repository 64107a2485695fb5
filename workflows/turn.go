package workflows

import (
	"cmp"
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// The pause after a turn that died doubles up to longestPause times the first. From
// five minutes, the retries then outlast a usage limit that resets after five hours.
const (
	turnRetries  = 8
	longestPause = 12
)

// turnEnded takes the news of the turn that a wake began.
func (r *run) turnEnded(ctx workflow.Context, end activities.TurnEnd) bool {
	if end.Answer != "" {
		r.inBackground(ctx, func(ctx workflow.Context) { r.announceAnswer(ctx, end.Answer) })
		return true
	}
	r.failedTurn = &end
	return false
}

// announceAnswer makes an agent's answer the task's report, after any that was asked for.
func (r *run) announceAnswer(ctx workflow.Context, answer string) {
	if workflow.Await(ctx, func() bool { return r.task.Report == nil || r.task.Report.State != task.ReportPending }) != nil {
		return
	}
	if report := r.task.Report; report != nil && report.State == task.ReportDone {
		answer = report.Text + "\n\n" + answer
	}
	r.task.Report, r.stepsDue = &task.Report{State: task.ReportDone, Text: answer}, true
	r.news(task.NoticeReport)
}

// planRetry tells the human of the first turn that died, and of the last.
func (r *run) planRetry(ctx workflow.Context) {
	retries := r.task.Wake.Retries
	wake := task.Wake{State: task.WakeFailed, Detail: fmt.Sprintf("its turn failed (%s)", r.failedTurn.Failure), Retries: retries}
	if retries < turnRetries {
		first := cmp.Or(r.failedTurn.Pause, activities.DefaultWakeDeadline)
		pause := min(first<<retries, first*longestPause)
		wake.Deadline = workflow.Now(ctx).UTC().Add(pause)
		wake.Detail += fmt.Sprintf(". It is tried again after %s", task.Duration(pause))
	} else {
		wake.Detail += fmt.Sprintf(", also on %d more tries. The result is offered at the session's next prompt", retries)
	}
	if r.task.Wake = &wake; retries == 0 || retries == turnRetries {
		r.news(task.NoticeWakeFailed)
	}
	r.changed, r.stepsDue = true, true
}

// awaitRetry ends early if the session gets the result another way, or if it is redelivered.
func (r *run) awaitRetry(ctx workflow.Context) {
	failed := r.task.Wake
	if left := failed.Deadline.Sub(workflow.Now(ctx)); left > 0 {
		_, _ = workflow.AwaitWithTimeout(ctx, left, func() bool { return r.acknowledged || r.task.Wake != failed })
	}
	switch {
	case r.acknowledged:
		r.task.Wake = &task.Wake{State: task.WakeAcknowledged}
	case r.task.Interrupted != "":
		r.task.Wake = &task.Wake{State: task.WakeSkipped, Detail: r.task.Interrupted}
	case r.task.Wake == failed:
		r.task.Wake = &task.Wake{State: task.WakePending, Retries: failed.Retries + 1}
	}
}
