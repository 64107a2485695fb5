package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/task"
)

// rehash reads the envelope again for a result that has no verdict yet.
func (r *run) rehash(ctx workflow.Context) *activities.Rehashed {
	if r.task.Verdict != nil {
		return nil
	}
	return new(r.findChanges(ctx))
}

// classify gives the result its verdict, and plans what follows from that.
func (r *run) classify(ctx workflow.Context, rehashed *activities.Rehashed) {
	if rehashed == nil {
		return
	}
	verdict := r.verdictOn(ctx, *rehashed)
	// A cancel that came meanwhile must be in the plans.
	r.handleRequests(ctx)
	r.task.State, r.task.Verdict, r.task.ResultFile = task.Delivering, &verdict, rehashed.ResultFile
	r.planDelivery(rehashed.Unreachable)
}

func (r *run) planDelivery(unreachable string) {
	r.planApply()
	r.planWake(unreachable)
	r.planReport()
	r.news(task.NoticeResult)
}

// findChanges never fails: what it cannot find out is a reason for advisory.
func (r *run) findChanges(ctx workflow.Context) (rehashed activities.Rehashed) {
	if err := local(ctx, activities.Rehash, r.task).Get(ctx, &rehashed); err != nil {
		return activities.Rehashed{Delta: envelope.Delta{gateFailure(err)}, Began: workflow.Now(ctx).UTC()}
	}
	return rehashed
}

// verdictOn needs a step only if there is something that a kind's classifier may rule on.
func (r *run) verdictOn(ctx workflow.Context, rehashed activities.Rehashed) (verdict envelope.Verdict) {
	changes := rehashed.Delta
	if len(changes.Debatable()) > 0 {
		err := labelledLocal(ctx, "", rehashed.ClassifierTimeout, activities.Classify, r.task, rehashed).Get(ctx, &verdict)
		if err == nil {
			return verdict
		}
		changes = append(changes, gateFailure(err))
	}
	verdict = r.task.Envelope.Verdict(changes)
	verdict.AsOf = rehashed.Began
	return verdict
}

func gateFailure(err error) envelope.Change { return envelope.Doubt("the gate failed: " + cause(err)) }

// redeliver judges the result again, and has it announced again.
func (r *run) redeliver(ctx workflow.Context) bool {
	if r.task.Verdict == nil {
		return false
	}
	// An apply that has run, or is about to, gives the verdict that stands.
	var rehashed activities.Rehashed
	if !r.task.ApplyIsOver() && !r.task.Applying() {
		rehashed = r.findChanges(ctx)
		r.task.Verdict = new(r.verdictOn(ctx, rehashed))
	}
	r.planDelivery(rehashed.Unreachable)
	return true
}

// dropIfOvertaken takes a held result that is now a discard off the waiting list.
// Whoever asked has either just read that, or has just overtaken it, so no notice follows.
func (r *run) dropIfOvertaken(ctx workflow.Context) bool {
	if !r.task.AwaitsDecision() {
		return false
	}
	verdict := r.verdictOn(ctx, r.findChanges(ctx))
	if verdict.Class != envelope.Discard || !r.task.AwaitsDecision() {
		return false
	}
	r.task.Verdict = &verdict
	r.refitHeldApply()
	return true
}

// whyNothingFollows says why no apply, wake or report may follow the notice, if that is so.
func (r *run) whyNothingFollows() string {
	if r.task.Verdict != nil && r.task.Verdict.Class == envelope.Discard {
		return cmp.Or(r.task.Interrupted, gate.WasOvertaken)
	}
	return r.task.Interrupted
}
