package workflows

import (
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/task"
)

// AskerSignal is the signal that brings a task to the workflow that dispatched it.
const AskerSignal = "rouse.task"

// Dispatch starts a task from inside another workflow. The task's workflow is a
// child that is left alone when its parent closes or is cancelled.
func Dispatch(ctx workflow.Context, queue string, spec task.Spec) (task.Task, error) {
	if spec.ID == "" {
		if err := workflow.SideEffect(ctx, func(workflow.Context) any { return task.NewID() }).Get(&spec.ID); err != nil {
			return task.Task{}, err
		}
	}
	if err := spec.Validate(); err != nil {
		return task.Task{}, err
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	t := task.Task{
		Spec: spec, Origin: task.FromTemporal, Workflow: IDPrefix + string(spec.ID),
		Asker: &task.Asker{Workflow: workflow.GetInfo(ctx).WorkflowExecution.ID, Run: string(idOfRun(ctx))},
	}
	// The baseline is taken before Dispatch returns, so that whatever the caller changes next counts.
	admission := snapshotStep
	admission.queue = queue
	if err := admission.start(workflow.WithTaskQueue(ctx, queue), "", t).Get(ctx, &t); err != nil {
		return task.Task{}, err
	}
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: t.Workflow, TaskQueue: t.Queue, WorkflowTaskTimeout: TaskTimeout, StaticSummary: Markdown(t.Title),
		ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON, WorkflowIDReusePolicy: reusePolicy(t), Priority: PriorityOf(t),
	}), Name, t)
	err := child.GetChildWorkflowExecution().Get(ctx, nil)
	if t.Run != "" && temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		// The store has the task, and recovery was first to start it.
		err = nil
	}
	return t, err
}

// reusePolicy lets the store say which task an ID means. Without one, only Temporal can refuse a repeat.
func reusePolicy(admitted task.Task) enums.WorkflowIdReusePolicy {
	if admitted.Run != "" {
		return enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE
	}
	return enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE
}

// signalAsker sends the task to the workflow that dispatched it, if the result has settled anew.
func (r *run) signalAsker(ctx workflow.Context) error {
	if r.task.Asker == nil || !r.task.Settled() {
		return nil
	}
	told := *r.task.Asker
	if told.Standing = r.task.Standing(); r.task.Apply != nil {
		told.Decisions = r.task.Apply.Decisions
	}
	if told == *r.task.Asker {
		return nil
	}
	// The asker may read the task from the store as soon as it hears.
	if err := r.mustRecord(ctx); err != nil {
		return err
	}
	// An asker that has ended has no more use for it, and the person is told either way.
	_ = workflow.SignalExternalWorkflow(ctx, told.Workflow, "", AskerSignal, r.task).Get(ctx, nil)
	r.edit().Asker = &told
	return nil
}
