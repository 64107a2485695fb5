package workflows

import (
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// planApply decides, from the verdict that the person is about to be told,
// whether the apply runs, waits or is dropped.
func (r *run) planApply() {
	switch {
	case r.task.Delivery.Apply == "":
	case r.task.Apply != nil:
		r.refitHeldApply()
	case r.task.Outcome.Kind != task.Succeeded:
		r.task.Apply = &task.Apply{State: task.ApplySkipped, Detail: "the job did not succeed"}
	default:
		r.task.Apply = new(r.fitToVerdict(task.Apply{State: task.ApplyPending}))
	}
}

// fitToVerdict holds or drops a pending apply. A result that has once been held
// stays held, since the person was told that it waits for them.
func (r *run) fitToVerdict(apply task.Apply) task.Apply {
	switch why := r.whyNothingFollows(); {
	case apply.State != task.ApplyPending:
	case why != "":
		apply.State, apply.Detail, apply.HeldFor = task.ApplySkipped, why, nil
	case r.task.Verdict.Class == envelope.Advisory:
		apply.HeldFor = r.task.Verdict.Reasons
	}
	return apply
}

func (r *run) refitHeldApply() {
	if r.task.AwaitsDecision() {
		r.task.Apply, r.changed = new(r.fitToVerdict(*r.task.Apply)), true
	}
}

// apply returns once the result has been applied, held or dropped.
func (r *run) apply(ctx workflow.Context) {
	if r.task.Interrupted != "" {
		r.refitHeldApply()
	}
	for r.task.Applying() {
		// The store lets an apply begin only if its record calls for one.
		r.mustRecord(ctx)
		asked := r.task
		applied, cancelled := r.tryApply(ctx, asked)
		if !applied.State.Ran() && (cancelled || asked.Interrupted != r.task.Interrupted) {
			// An attempt whose worker died may have begun. The next one only finds that out.
			continue
		}
		r.takeApplied(applied)
		r.rememberDecision(ctx)
	}
}

func (r *run) tryApply(ctx workflow.Context, t task.Task) (applied activities.Applied, cancelled bool) {
	applying, stop := workflow.WithCancel(ctx)
	r.stopApply = stop
	future := applyStep.start(applying, "", t)
	r.await(ctx, future.IsReady)
	r.stopApply = nil
	err := future.Get(ctx, &applied)
	if err != nil && applying.Err() == nil && !temporal.IsCanceledError(err) {
		return activities.Applied{State: task.ApplyUnknown, Detail: cause(err), Verdict: *t.Verdict}, false
	}
	return applied, err != nil
}

func (r *run) takeApplied(applied activities.Applied) {
	apply, changedAgain := *r.task.Apply, applied.Verdict.Equal(*r.task.Verdict)
	apply.State, apply.Detail = applied.State, applied.Detail
	if apply.Accepted != nil {
		apply.Decisions++
	}
	if apply.State == task.ApplyPending && applied.Verdict.Class != envelope.Applicable {
		if apply.Accepted != nil && changedAgain {
			apply.Detail = "It changed again after you saw it."
		}
		apply.Accepted, apply.Seen = nil, envelope.Acceptance{}
	}
	r.task.Verdict = &applied.Verdict
	r.task.Apply, r.changed = new(r.fitToVerdict(apply)), true
	if !r.task.Applying() {
		r.news(task.NoticeApply)
	}
}

func (r *run) accept(acceptance Acceptance) bool {
	if !r.task.AwaitsDecision() {
		return false
	}
	apply := *r.task.Apply
	apply.Seen, apply.Detail = acceptance.Against(*r.task.Verdict), ""
	// An acceptance of no reasons still lets a result through that is applicable again.
	apply.Accepted = append([]string{}, acceptance.Reasons...)
	for _, change := range r.task.Verdict.Changes {
		if slices.Contains(acceptance.Changes, change.ID) && !slices.Contains(apply.Accepted, change.Reason) {
			apply.Accepted = append(apply.Accepted, change.Reason)
		}
	}
	apply.HeldFor = nil
	r.task.Apply = &apply
	return true
}

func (r *run) dismiss() bool {
	if !r.task.AwaitsDecision() {
		return false
	}
	r.task.Apply = &task.Apply{State: task.ApplyDismissed, Decisions: r.task.Apply.Decisions + 1}
	return true
}

// DecisionName is the registered name of Decision.
const DecisionName = activities.Prefix + "Decision"

// Decision ends at once, with the task as its result. For a host with no store,
// it is how Temporal remembers what a person decided, so that a workflow that
// is started from an older record cannot undo that.
func Decision(_ workflow.Context, t task.Task) (task.Task, error) { return t, nil }

func (r *run) rememberDecision(ctx workflow.Context) {
	apply := r.task.Apply
	if r.hasStore || r.remembered || apply == nil || apply.State == task.ApplyPending || (apply.Decisions == 0 && apply.State != task.ApplySkipped) {
		return
	}
	r.remembered = true
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:            activities.DecisionID(r.task),
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		ParentClosePolicy:     enums.PARENT_CLOSE_POLICY_ABANDON,
	}), DecisionName, r.task)
	// It fails to start only if the decision is remembered already.
	_ = child.GetChildWorkflowExecution().Get(ctx, nil)
}
