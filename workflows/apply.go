package workflows

import (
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
	case r.task.LacksResult() && r.task.Outcome.LeftRunning == nil && r.task.Verdict.Class == envelope.Advisory && r.whyNothingFollows() == "":
		// There is nothing to decide on. For an applicable result, the applier says the same.
		r.task.Apply = &task.Apply{State: task.ApplyFailed, Detail: task.NoResultToApply}
	default:
		r.task.Apply = new(r.fitToVerdict(task.Apply{State: task.ApplyPending}))
	}
}

// fitToVerdict holds or drops an apply that may yet run. A result that has once been
// held stays held, since the person was told that it waits for them.
func (r *run) fitToVerdict(apply task.Apply) task.Apply {
	if why := r.whyNothingFollows(); why != "" {
		return apply.Dropped(why)
	}
	return apply.Held(*r.task.Verdict)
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
	apply := *r.task.Apply
	if apply.Accepted != nil {
		apply.Decisions++
	}
	r.task.Verdict = &applied.Verdict
	switch {
	case applied.MayRetry:
		apply.Detail, apply.Tail, apply.Failures = applied.Detail, applied.Tail, apply.Failures+1
		apply = r.fitToVerdict(apply)
	case applied.State.Ran():
		apply.State, apply.Detail, apply.Tail = applied.State, applied.Detail, applied.Tail
		if apply.Accepted != nil {
			apply.Accepted = append([]string{}, applied.Verdict.Reasons...)
		}
	case applied.Verdict.Class != envelope.Applicable:
		// The accept is spent. It must cover nothing for whoever accepts next.
		apply.Accepted, apply.Seen = nil, envelope.Acceptance{}
		apply = r.fitToVerdict(apply)
	case r.whyNothingFollows() != "":
		apply = r.fitToVerdict(apply)
	}
	r.task.Apply, r.changed = &apply, true
	if !r.task.Applying() {
		r.news(task.NoticeApply)
	}
}

func (r *run) accept(seen Acceptance) bool {
	if !r.task.AwaitsDecision() {
		return false
	}
	apply := *r.task.WithAnnouncement().Apply
	if seen.Changes == nil {
		seen.Changes = apply.Announced
	}
	// Accepted gets its words from the verdict that the apply goes ahead on.
	apply.State, apply.HeldFor, apply.Seen, apply.Accepted = task.ApplyPending, nil, seen, []string{}
	r.task.Apply = &apply
	return true
}

func (r *run) dismiss() bool {
	if !r.task.AwaitsDecision() {
		return false
	}
	r.task.Apply = new(r.task.Apply.Dismissed())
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
	if r.hasStore || r.remembered || apply == nil || apply.State == task.ApplyPending || r.task.AwaitsDecision() {
		return
	}
	if apply.Decisions == 0 && apply.Failures == 0 && apply.State != task.ApplySkipped {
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
