package activities

import (
	"context"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
)

// Withdraw is the name of Steps.Withdraw.
const Withdraw = Prefix + "Withdraw"

// Withdraw terminates a child workflow that no worker has run, so that it cannot
// start after its notice, and reports whether it did. Temporal has no time-out for this.
func (*Steps) Withdraw(ctx context.Context, workflowID string) (bool, error) {
	connection := activity.GetClient(ctx)
	if untouched, err := Untouched(ctx, connection, workflowID, ""); !untouched {
		return false, err
	}
	return true, connection.TerminateWorkflow(ctx, workflowID, "", "no worker took it in time")
}

// Untouched reports whether no worker has yet run any of a workflow's code to the end of a step.
func Untouched(ctx context.Context, connection client.Client, workflowID, runID string) (bool, error) {
	for events := connection.GetWorkflowHistory(ctx, workflowID, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		if event, err := events.Next(); err != nil || event.GetEventType() == enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
			return false, err
		}
	}
	return true, nil
}
