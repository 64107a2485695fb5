package engine

import (
	"context"
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

// IsNotFound reports whether Temporal has no such workflow or activity.
func IsNotFound(err error) bool {
	_, notFound := errors.AsType[*serviceerror.NotFound](err)
	return notFound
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
