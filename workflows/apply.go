package workflows

import (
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
		r.edit().Apply = &task.Apply{State: task.ApplySkipped, Detail: "the job did not succeed"}
	case r.task.LacksResult() && r.task.Outcome.LeftRunning == nil && r.task.Verdict.Class == envelope.Advisory && r.whyNothingFollows() == "":
		// There is nothing to decide on. For an applicable result, the applier says the same.
		r.edit().Apply = &task.Apply{State: task.ApplyFailed, Detail: task.NoResultToApply}
	case r.task.Verdict.MayPass() && r.whyNothingFollows() == "":
		// An outage is nothing for a person to decide on yet. The apply judges again, for as long as it has patience.
		r.edit().Apply = &task.Apply{State: task.ApplyPending}
	default:
		r.edit().Apply = new(r.fitToVerdict(task.Apply{State: task.ApplyPending}))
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
		r.edit().Apply = new(r.fitToVerdict(*r.task.Apply))
	}
}

// apply returns once the result has been applied, held or dropped.
func (r *run) apply(ctx workflow.Context) error {
	if r.task.Interrupted != "" {
		r.refitHeldApply()
	}
	for r.task.Applying() {
		// The store lets an apply begin only if its record calls for one.
		if err := r.mustRecord(ctx); err != nil {
			return err
		}
		asked := r.task
		applying, stop := workflow.WithCancel(ctx)
		attempt := applyStep.start(applying, "", asked)
		r.stopApply = stop
		if err := r.await(ctx, attempt.IsReady); err != nil {
			return err
		}
		r.stopApply = nil
		var applied activities.Applied
		failure := attempt.Get(ctx, &applied)
		if failure != nil && applying.Err() == nil && !temporal.IsCanceledError(failure) {
			applied = activities.Applied{State: task.ApplyUnknown, Detail: cause(failure), Verdict: *asked.Verdict}
		}
		if !applied.State.Ran() && (failure != nil || asked.Interrupted != r.task.Interrupted) {
			// An attempt whose worker died may have begun. The next one only finds that out.
			continue
		}
		r.takeApplied(applied)
		r.rememberDecision(ctx)
	}
	return nil
}

func (r *run) takeApplied(applied activities.Applied) {
	apply := *r.task.Apply
	if apply.Accepted != nil {
		apply.Decisions++
	}
	r.edit().Verdict = &applied.Verdict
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
	r.edit().Apply = &apply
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
	r.edit().Apply = &apply
	return true
}

func (r *run) dismiss() bool {
	if !r.task.AwaitsDecision() {
		return false
	}
	r.edit().Apply = new(r.task.Apply.Dismissed())
	return true
}
