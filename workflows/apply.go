package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// planApply decides, from the verdict that the person is about to be told,
// whether the apply runs, waits or is dropped.
func (r *run) planApply() {
	if r.task.Delivery.Apply == "" || (r.task.Apply != nil && !r.task.AwaitsDecision()) {
		return
	}
	apply := task.Apply{State: task.ApplyPending}
	if r.task.Apply != nil {
		apply = *r.task.Apply
	}
	if r.task.Outcome.Kind != task.Succeeded {
		apply.State, apply.Detail = task.ApplySkipped, "the job did not succeed"
	}
	r.task.Apply = new(r.heldOrDropped(apply))
}

// heldOrDropped fits a pending apply to the verdict. A result that has once
// been held stays held, since the person was told that it waits for them.
func (r *run) heldOrDropped(apply task.Apply) task.Apply {
	switch {
	case apply.State != task.ApplyPending:
	case r.barred() != "":
		apply.State, apply.Detail, apply.HeldFor = task.ApplySkipped, r.barred(), nil
	case r.task.Verdict.Class == envelope.Advisory:
		apply.HeldFor = r.task.Verdict.Reasons
	}
	return apply
}

func (r *run) apply(ctx workflow.Context) {
	if r.unrecorded {
		r.record(ctx)
	}
	applied := activities.Applied{Verdict: *r.task.Verdict}
	if err := applyStep.start(ctx, "", r.task).Get(ctx, &applied); err != nil {
		applied.State, applied.Detail = task.ApplyUnknown, cause(err)
	}
	r.revise(applied.Verdict)
	apply := *r.task.Apply
	apply.State, apply.Detail = applied.State, applied.Detail
	if apply.Accepted != nil {
		apply.Decisions++
	}
	if apply.State == task.ApplyPending {
		apply.Accepted = nil
	}
	r.task.Apply = new(r.heldOrDropped(apply))
	r.news(task.NoticeApply)
	r.record(ctx)
}

func (r *run) accept(acceptance Acceptance) {
	r.decide(func(apply *task.Apply) {
		// An acceptance of no reasons still lets a result through that is applicable again.
		apply.Accepted = append([]string{}, acceptance.Reasons...)
	})
}

func (r *run) dismiss() {
	r.decide(func(apply *task.Apply) {
		apply.State = task.ApplyDismissed
		apply.Decisions++
	})
}

// decide releases a held result. A decision on any other only counts, so that
// whoever sent it learns that it was handled.
func (r *run) decide(decision func(*task.Apply)) {
	if r.task.Apply == nil {
		return
	}
	apply := *r.task.Apply
	if r.task.AwaitsDecision() {
		apply.HeldFor = nil
		decision(&apply)
	} else {
		apply.Decisions++
	}
	r.task.Apply = &apply
}
