package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// announce judges the result, plans what follows, and sends the tail.
func (r *run) announce(ctx workflow.Context) {
	if !r.task.ApplyRan() {
		r.task.Verdict = new(r.judge(ctx))
	}
	r.noteCancel()
	r.planApply()
	r.planWake()
	r.planReport()
	r.news(task.NoticeResult)
	r.tell(ctx)
}

// judge never fails: what it cannot find out is a reason for advisory.
func (r *run) judge(ctx workflow.Context) envelope.Verdict {
	var rehashed activities.Rehashed
	var verdict envelope.Verdict
	err := local(ctx, activities.Rehash, r.task).Get(ctx, &rehashed)
	if err == nil {
		err = local(ctx, activities.Classify, r.task, rehashed).Get(ctx, &verdict)
	}
	if err != nil {
		return envelope.Classify(append(rehashed.Delta, envelope.Doubt("the gate failed: "+cause(err))))
	}
	return verdict
}

// revise takes a later verdict, and makes it news if it differs.
func (r *run) revise(verdict envelope.Verdict) {
	if !verdict.Equal(*r.task.Verdict) {
		r.task.Verdict = &verdict
		r.news(task.NoticeVerdict)
	}
}

// barred says why nothing may follow the notice, if that is so.
func (r *run) barred() string {
	if r.task.Verdict.Class == envelope.Discard {
		return cmp.Or(r.task.Interrupted, activities.WasOvertaken)
	}
	return r.task.Interrupted
}
