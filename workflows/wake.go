package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

func (r *run) planWake() {
	wake := r.task.Wake
	if !r.task.Delivery.Wake || (wake != nil && wake.State == task.WakeAcknowledged) || r.stopWake != nil {
		return
	}
	r.task.Wake = &task.Wake{State: task.WakePending}
	if reason := r.barred(); reason != "" {
		r.task.Wake = &task.Wake{State: task.WakeSkipped, Detail: reason}
	} else if slices.Contains(r.task.Verdict.Reasons, activities.WasCleared) {
		// The step would find the same, but the first notice must not promise a wake.
		r.task.Wake = &task.Wake{State: task.WakeSkipped, Detail: activities.WasCleared}
	}
}

// wakeDue reports whether the wake has yet to be sent, or to be answered. A
// sent wake loses its deadline once the human has been told.
func (r *run) wakeDue() bool {
	wake := r.task.Wake
	return r.stopWake == nil && wake != nil && (wake.State == task.WakePending || !wake.Deadline.IsZero())
}

func (r *run) startWake(ctx workflow.Context) {
	ctx, r.stopWake = workflow.WithCancel(ctx)
	r.spawn(ctx, func(ctx workflow.Context) {
		if r.task.Wake.State == task.WakePending {
			r.sendWake(ctx)
		}
		if r.task.Wake.State == task.WakeSent {
			r.awaitAcknowledgement(ctx)
		}
		r.stopWake, r.unrecorded = nil, true
	})
}

func (r *run) sendWake(ctx workflow.Context) {
	if reason := r.barred(); reason != "" {
		r.task.Wake = &task.Wake{State: task.WakeSkipped, Detail: reason}
		return
	}
	var woken activities.Woken
	err := wakeStep.start(ctx, string(r.task.Session), r.task).Get(ctx, &woken)
	switch {
	case err == nil:
		r.task.Wake = &woken.Wake
		// An accept that came meanwhile has judged the task more recently.
		if !r.task.Applying() && !r.task.ApplyRan() {
			r.revise(woken.Verdict)
			if r.task.AwaitsDecision() {
				r.task.Apply = new(r.heldOrDropped(*r.task.Apply))
			}
		}
	case r.acknowledged:
		r.task.Wake = &task.Wake{State: task.WakeAcknowledged}
	case ctx.Err() != nil:
		r.task.Wake = &task.Wake{State: task.WakeSkipped, Detail: r.task.Interrupted}
	default:
		r.task.Wake = &task.Wake{State: task.WakeFailed, Detail: cause(err)}
		r.news(task.NoticeWakeFailed)
	}
}

func (r *run) awaitAcknowledgement(ctx workflow.Context) {
	r.unrecorded = true
	if left := r.task.Wake.Deadline.Sub(workflow.Now(ctx)); left > 0 && !r.acknowledged && r.task.Interrupted == "" {
		_, _ = workflow.AwaitWithTimeout(ctx, left, func() bool { return r.acknowledged })
	}
	switch {
	case r.acknowledged:
		r.task.Wake = &task.Wake{State: task.WakeAcknowledged}
	case r.task.Interrupted != "":
		r.task.Wake = &task.Wake{State: task.WakeSent}
	default:
		r.task.Wake = &task.Wake{State: task.WakeSent, Detail: "no turn followed in time; the result is offered at the session's next prompt"}
		r.news(task.NoticeWakeFailed)
	}
}

// acknowledge notes that the session has the result, however late.
func (r *run) acknowledge() {
	r.acknowledged = true
	if wake := r.task.Wake; r.stopWake == nil && wake != nil && wake.State != task.WakeSkipped {
		r.task.Wake = &task.Wake{State: task.WakeAcknowledged}
	}
}
