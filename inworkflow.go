package rouse

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// DispatchFrom is [Client.Dispatch] for workflow code. queue is that of the
// workers with the plugin, or "" for the workflow's own. It returns once the
// baseline is taken and the task has started. An ID that another request has is an error.
//
// The task goes on when the workflow ends, is cancelled or continues as new.
// [Results] then brings it to whichever run has the workflow's ID.
func DispatchFrom(ctx workflow.Context, queue string, spec task.Spec) (task.Task, error) {
	return workflows.Dispatch(ctx, cmp.Or(queue, workflow.GetInfo(ctx).TaskQueueName), spec)
}

// Results returns the signals for the tasks that this workflow has dispatched.
// Each is a task.Task: once when its result has been judged, and applied or held,
// and again after each decision, or when a held result is overtaken. One may come twice.
//
// As with any signal, receive what has come before you continue as new.
func Results(ctx workflow.Context) workflow.ReceiveChannel {
	return workflow.GetSignalChannel(ctx, workflows.AskerSignal)
}
