package workflows

import (
	"cmp"
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// The pause after a turn that died doubles up to longestPause times the first. From
// five minutes, the retries then outlast a usage limit that resets after five hours.
const (
	turnRetries  = 8
	longestPause = 12
)

// turnEnded takes the news of a turn that had the result.
func (r *run) turnEnded(ctx workflow.Context, end TurnEnd) bool {
	if end.Answer != "" {
		r.inBackground(ctx, func(ctx workflow.Context) { r.announceAnswer(ctx, end.Answer) })
		return true
	}
	r.deadTurn = &end
	return r.takeBack(ctx)
}

// takeBack acts on a turn that has died, however the session got the result. A
// wake that is under way ends first, and the steps then come here again.
func (r *run) takeBack(ctx workflow.Context) bool {
	if r.deadTurn == nil || r.stopWake != nil {
		return false
	}
	if !takesBack(ctx) || !r.task.MayBeTakenBack() {
		r.deadTurn = nil
		return false
	}
	r.planRetry(ctx)
	return true
}

// announceAnswer makes an agent's answer the task's report, after any that was asked for.
func (r *run) announceAnswer(ctx workflow.Context, answer string) {
	if workflow.Await(ctx, func() bool { return r.task.Report == nil || r.task.Report.State != task.ReportPending }) != nil {
		return
	}
	if report := r.task.Report; report != nil && report.State == task.ReportDone {
		answer = report.Text + "\n\n" + answer
	}
	r.edit().Report, r.stepsDue = &task.Report{State: task.ReportDone, Text: answer}, true
	r.news(task.NoticeReport)
}

// planRetry tells the human of the first turn that died, and of those after the last retry.
func (r *run) planRetry(ctx workflow.Context) {
	end, retries := *r.deadTurn, r.task.DeadTurns
	if !takesBack(ctx) {
		retries = r.task.Wake.Retries
	}
	r.deadTurn, r.acknowledged = nil, false
	r.edit().DeadTurns++
	wake := task.Wake{State: task.WakeFailed, Detail: fmt.Sprintf("its turn failed (%s)", end.Failure), Retries: retries}
	switch {
	// An agent's own job asks for no wake only because the agent tells of its end.
	case end.Pause < 0 || (!r.task.Delivery.Wake && r.task.Followed() == nil):
		wake.Detail += ". No wake follows, and the result is back in the inbox"
	case retries < turnRetries:
		first := cmp.Or(end.Pause, parts.DefaultWakeDeadline)
		pause := min(first<<retries, first*longestPause)
		r.edit().Delivery.Wake, wake.Deadline = true, workflow.Now(ctx).UTC().Add(pause)
		wake.Detail += fmt.Sprintf(". It is tried again after %s", task.Duration(pause))
	default:
		wake.Detail += fmt.Sprintf(", also on %d more tries. The result is offered at the session's next prompt", retries)
	}
	if r.edit().Wake = &wake; retries == 0 || retries >= turnRetries {
		r.news(task.NoticeWakeFailed)
	}
	r.stepsDue = true
}

// awaitRetry ends early if the session gets the result another way, or if it is redelivered.
func (r *run) awaitRetry(ctx workflow.Context) {
	failed := r.task.Wake
	if left := failed.Deadline.Sub(workflow.Now(ctx)); left > 0 {
		_, _ = workflow.AwaitWithTimeout(ctx, left, func() bool { return r.acknowledged || r.task.Wake != failed })
	}
	switch {
	case r.acknowledged:
		r.edit().Wake = &task.Wake{State: task.WakeAcknowledged}
	case r.task.Interrupted != "":
		r.edit().Wake = &task.Wake{State: task.WakeSkipped, Detail: r.task.Interrupted}
	case r.task.Wake == failed:
		r.edit().Wake = &task.Wake{State: task.WakePending, Retries: failed.Retries + 1}
	}
}
