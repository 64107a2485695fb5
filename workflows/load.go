package workflows

import (
	"errors"
	"strings"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
)

// IDPrefix goes before a task's ID to make its workflow's.
const IDPrefix = "rouse-"

// identified gives a workflow's input its IDs.
func identified(ctx workflow.Context, t task.Task) task.Task {
	t.Workflow = workflow.GetInfo(ctx).WorkflowExecution.ID
	if t.ID == "" {
		t.ID = IDOf(t.Workflow, string(idOfRun(ctx)))
	}
	return t
}

// IDOf is the ID of a task whose workflow's input names none.
func IDOf(workflowID, runID string) task.ID {
	if named, ours := strings.CutPrefix(workflowID, IDPrefix); ours && task.ID(named).Validate() == nil {
		return task.ID(named)
	}
	// Any other workflow ID may be used again, and then stands for a new task.
	return task.ID(runID)
}

func idOfRun(ctx workflow.Context) task.ID { return task.ID(workflow.GetInfo(ctx).OriginalRunID) }

// load finds the task's latest record, which holds its baseline, and takes up
// the sends that it lists. A task that has no record yet is admitted.
func (r *run) load(ctx workflow.Context) error {
	info := workflow.GetInfo(ctx)
	takesOver := !r.admitted && tookOver(info, r.task)
	var loaded activities.Loaded
	untilDone(ctx, activities.Load, &loaded, activities.Loading{Task: r.task, Reset: isReset(info), TakesOver: takesOver})
	if loaded.Record != nil {
		r.task = *loaded.Record
	}
	switch {
	case loaded.Known, r.admitted && !loaded.HasStore:
	case r.admitted:
		// Its ID may belong to another task by now, so nothing of it may go on.
		r.dropRequests()
		return errExpired
	default:
		r.admit(ctx)
	}
	if loaded.Rewound {
		r.dropRequests(SignalCancel)
	}
	r.id, r.records = loaded.Run, records{last: r.task, due: takesOver}
	r.admitted, r.hasStore, r.indexed = true, loaded.HasStore, loaded.SearchAttributes
	for i := range r.task.Notices {
		r.send(ctx, i)
	}
	if r.hasStore && r.task.State == task.Queued && r.task.Overtakes() {
		untilDone(ctx, activities.Overtake, nil, r.task)
	}
	return nil
}

// admit takes the task's baseline. A task that cannot work, or is not allowed, ends in a notice that says why.
func (r *run) admit(ctx workflow.Context) {
	var admitted task.Task
	err := snapshotStep.start(ctx, "", r.task).Get(ctx, &admitted)
	if err == nil {
		r.task = admitted
		return
	}
	info := workflow.GetInfo(ctx)
	id, kind := r.task.ID, task.NotStarted
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); (ok && failure.Type() == engine.IDTaken) || id.Validate() != nil {
		id = idOfRun(ctx)
	} else if r.task.Revision > 0 {
		kind = task.Lost
	}
	// The notice must reach its owner's inbox.
	owner := r.task.Owner
	if task.ValidateName("owner", string(owner)) != nil {
		owner = ""
	}
	r.task = task.Task{
		Spec: task.Spec{ID: id, Title: string(id), Owner: owner}, Origin: task.FromTemporal, Asker: r.task.Asker,
		Workflow: r.task.Workflow, Queue: info.TaskQueueName, CreatedAt: info.WorkflowStartTime.UTC(),
	}
	r.end(ctx, kind, cause(err))
}

func isReset(info *workflow.Info) bool {
	return info.OriginalRunID != "" && info.OriginalRunID != info.WorkflowExecution.RunID
}

// wasReset puts its answer in the history, since a later reset would change it.
func wasReset(ctx workflow.Context) (reset bool) {
	_ = workflow.SideEffect(ctx, func(ctx workflow.Context) any { return isReset(workflow.GetInfo(ctx)) }).Get(&reset)
	return reset
}
