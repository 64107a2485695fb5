package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
)

// LogName is the registered name of Log.
const LogName = activities.Prefix + "Log"

// Log fetches one piece of a job's output. It runs on the queue of the fleet
// machine that has the job, which a home can reach only through Temporal.
func Log(ctx workflow.Context, request activities.LogRequest) (piece activities.LogPiece, err error) {
	err = local(ctx, activities.ReadLog, request).Get(ctx, &piece)
	return piece, err
}
