package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/task"
)

// judge reads the envelope again, gives a new result its verdict, and plans what follows from that.
func (r *run) judge(ctx workflow.Context) error {
	if r.task.Verdict != nil {
		return nil
	}
	rehashed := r.rehash(ctx)
	verdict := r.classify(ctx, rehashed)
	// A cancel that came meanwhile must be in the plans.
	if err := r.handleRequests(ctx); err != nil {
		return err
	}
	t := r.edit()
	t.State, t.Verdict, t.ResultFile = task.Delivering, &verdict, rehashed.ResultFile
	r.planDelivery(rehashed.Unreachable)
	return nil
}

func (r *run) planDelivery(unreachable string) {
	r.planApply()
	r.planWake(unreachable)
	r.planReport()
	r.news(task.NoticeResult)
}

// rehash never fails: what it cannot find out is a reason for advisory.
func (r *run) rehash(ctx workflow.Context) (rehashed activities.Rehashed) {
	if err := local(ctx, activities.Rehash, r.task).Get(ctx, &rehashed); err != nil {
		return activities.Rehashed{Delta: envelope.Delta{gateFailure(err)}, Began: workflow.Now(ctx).UTC()}
	}
	return rehashed
}

// classify needs a step only if there is something that a kind's classifier may rule on.
func (r *run) classify(ctx workflow.Context, rehashed activities.Rehashed) (verdict envelope.Verdict) {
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
		rehashed = r.rehash(ctx)
		verdict := r.classify(ctx, rehashed)
		r.edit().Verdict = &verdict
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
	verdict := r.classify(ctx, r.rehash(ctx))
	if verdict.Class != envelope.Discard || !r.task.AwaitsDecision() {
		return false
	}
	r.edit().Verdict = &verdict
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
