package workflows

import (
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// This file has what the workflow does in place of a store, for a host that has none.

// giveUpIfReset keeps a reset from starting a job that the run before it may have
// started. With a store there is no need: the next record is found outdated.
func (r *run) giveUpIfReset(ctx workflow.Context) {
	if !r.hasStore && wasReset(ctx) {
		r.end(ctx, task.Lost, "Its workflow was reset, so the job may have run already. It was not started again.")
	}
}

// DecisionName is the registered name of Decision.
const DecisionName = activities.Prefix + "Decision"

// Decision ends at once, with the task as its result. For a host with no store,
// it is how Temporal remembers what a person decided, so that a workflow that
// is started from an older record cannot undo that.
func Decision(_ workflow.Context, t task.Task) (task.Task, error) { return t, nil }

// DecisionID is the ID of a task's Decision.
func DecisionID(t task.Task) string {
	return fmt.Sprintf("%s/decision/%d", t.Workflow, t.CreatedAt.UnixMilli())
}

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
		WorkflowID:            DecisionID(r.task),
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		ParentClosePolicy:     enums.PARENT_CLOSE_POLICY_ABANDON,
	}), DecisionName, r.task)
	// It fails to start only if the decision is remembered already.
	_ = child.GetChildWorkflowExecution().Get(ctx, nil)
}
