package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

func (r *run) planWake(unreachable string) {
	wake := r.task.Wake
	// A wake that is under way is left alone, unless it only waits to be tried again.
	underWay := r.stopWake != nil && (wake == nil || wake.State != task.WakeFailed)
	if !r.task.Delivery.Wake || (wake != nil && wake.State == task.WakeAcknowledged) || underWay {
		return
	}
	r.edit().Wake = &task.Wake{State: task.WakePending}
	if why := r.whyNothingFollows(); why != "" {
		r.edit().Wake = &task.Wake{State: task.WakeSkipped, Detail: why}
	} else if change, cleared := r.task.Verdict.Changes.Find(envelope.Cleared); cleared {
		// The step would find the same, but the first notice must not promise a wake.
		r.edit().Wake = &task.Wake{State: task.WakeSkipped, Detail: change.Reason}
	} else if unreachable != "" {
		r.edit().Wake = &task.Wake{State: task.WakeFailed, Detail: unreachable}
	}
}

// startWake tells the session in the background: of the result, or else of any news of the running job.
func (r *run) startWake(ctx workflow.Context) error {
	r.takeBack(ctx)
	_, eventDue := r.task.DueWake()
	wake := r.wakeForResult
	switch {
	case r.stopWake != nil:
		return nil
	case r.task.Outcome == nil && eventDue:
		wake = r.wakeForEvents
	case !r.task.Waking():
		return nil
	}
	// Wakes are merged from the store's records.
	if err := r.mustRecord(ctx); err != nil {
		return err
	}
	ctx, r.stopWake = workflow.WithCancel(ctx)
	r.inBackground(ctx, wake)
	return nil
}

// wakeForEvents tells nobody of a failure: the human has the notice, and the result will have a wake of its own.
func (r *run) wakeForEvents(ctx workflow.Context) {
	for notice, due := r.task.DueWake(); due && r.task.Outcome == nil; notice, due = r.task.DueWake() {
		woken := activities.Woken{Wake: task.Wake{State: task.WakeFailed}}
		if wakeStep.start(ctx, string(r.task.Session), r.task).Get(ctx, &woken) != nil && ctx.Err() != nil {
			woken.Wake.State = task.WakeSkipped
		}
		index := slices.IndexFunc(r.task.Notices, func(issued task.Issued) bool { return issued.ID == notice.ID })
		r.changeNotice(index, func(issued *task.Issued) { issued.Wake = woken.Wake.State })
		// The next wake is taken from the store's record, which must show this one as over.
		_ = workflow.Await(ctx, func() bool { return r.records.last.Notices[index].Wake != task.WakePending })
	}
	if r.task.Outcome == nil {
		r.stopWake = nil
	}
}

func (r *run) wakeForResult(ctx workflow.Context) {
	if r.task.Wake.State == task.WakePending {
		r.sendWake(ctx)
		r.stepsDue = true
	}
	if r.task.Wake.State == task.WakeSent {
		r.awaitAcknowledgement(ctx)
	}
	if r.task.Wake.State == task.WakeFailed && r.task.Waking() {
		r.awaitRetry(ctx)
	}
	r.stopWake, r.stepsDue = nil, true
}

func (r *run) sendWake(ctx workflow.Context) {
	if why := r.whyNothingFollows(); why != "" {
		r.edit().Wake = &task.Wake{State: task.WakeSkipped, Detail: why}
		return
	}
	var woken activities.Woken
	r.deadTurn = nil
	err := wakeStep.start(ctx, string(r.task.Session), r.task).Get(ctx, &woken)
	switch {
	case err == nil:
		woken.Wake.Retries = r.task.Wake.Retries
		r.edit().Wake = &woken.Wake
		r.takeVerdictOfWake(woken.Verdict)
	case r.acknowledged:
		r.edit().Wake = &task.Wake{State: task.WakeAcknowledged}
	case ctx.Err() != nil:
		r.edit().Wake = &task.Wake{State: task.WakeSkipped, Detail: r.task.Interrupted}
	default:
		r.edit().Wake = &task.Wake{State: task.WakeFailed, Detail: cause(err)}
		r.news(task.NoticeWakeFailed)
	}
}

// takeVerdictOfWake keeps a verdict that reads the same, since an accept covers
// what the person was told. One from before an accept or a discard is out of date.
func (r *run) takeVerdictOfWake(verdict *envelope.Verdict) {
	if verdict == nil || verdict.Equal(*r.task.Verdict) || r.task.Applying() || r.task.ApplyRan() || verdict.AsOf.Before(r.task.Verdict.AsOf) {
		return
	}
	r.edit().Verdict = verdict
	r.refitHeldApply()
	r.news(task.NoticeVerdict)
}

// markPatience is how long the last look at the store may take.
const markPatience = 5 * time.Second

func (r *run) awaitAcknowledgement(ctx workflow.Context) {
	if left := r.task.Wake.Deadline.Sub(workflow.Now(ctx)); left > 0 && !r.acknowledged && r.task.Interrupted == "" {
		_, _ = workflow.AwaitWithTimeout(ctx, left, func() bool { return r.acknowledged || r.deadTurn != nil })
	}
	if revision := r.task.Revision; !r.acknowledged && r.task.Interrupted == "" {
		// The signal only ends the wait early. The store's mark decides, and a record brings it back.
		r.edit()
		_, _ = workflow.AwaitWithTimeout(ctx, markPatience, func() bool { return r.task.Revision > revision })
	}
	switch {
	case r.acknowledged:
		r.edit().Wake = &task.Wake{State: task.WakeAcknowledged}
	case r.task.Interrupted != "":
		r.edit().Wake = &task.Wake{State: task.WakeSent}
	case r.deadTurn != nil:
		r.planRetry(ctx)
	default:
		r.edit().Wake = &task.Wake{State: task.WakeSent, Detail: "no turn followed in time; the result is offered at the session's next prompt"}
		r.news(task.NoticeWakeFailed)
	}
}

// acknowledge notes that the session has the result, however late.
func (r *run) acknowledge() bool {
	wake := r.task.Wake
	r.acknowledged = wake != nil
	if wake == nil || r.stopWake != nil || wake.State == task.WakeSkipped || wake.State == task.WakeAcknowledged {
		return false
	}
	r.edit().Wake = &task.Wake{State: task.WakeAcknowledged}
	return true
}
