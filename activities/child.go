package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/internal/engine"
)

// Withdraw terminates a child workflow that no worker has run, so that it cannot
// start after its notice, and reports whether it did. Temporal has no time-out for this.
func (*Steps) Withdraw(ctx context.Context, workflowID string) (bool, error) {
	connection := activity.GetClient(ctx)
	if untouched, err := engine.Untouched(ctx, connection, workflowID, ""); !untouched {
		return false, err
	}
	return true, connection.TerminateWorkflow(ctx, workflowID, "", "no worker took it in time")
}
