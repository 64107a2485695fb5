package activities

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
)

// signOfLife is somewhat more than the minute between a worker's polls, and between its heartbeats.
const signOfLife = 90 * time.Second

// Busy reports whether a queue that took no activity has a worker all the same.
// A worker whose slots are full stops polling, so after a while only its heartbeats show it.
func (*Steps) Busy(ctx context.Context, queue string) (bool, error) {
	connection := activity.GetClient(ctx)
	listed, listErr := connection.WorkflowService().ListWorkers(ctx, &workflowservice.ListWorkersRequest{
		Namespace: activity.GetInfo(ctx).Namespace, Query: fmt.Sprintf("TaskQueue = %q", queue),
	})
	// The newer, short form of this list leaves the slots out.
	workers := listed.GetWorkersInfo() //nolint:staticcheck // See above.
	stopped := map[string]bool{}
	for _, worker := range workers {
		beat := worker.GetWorkerHeartbeat()
		running := beat.GetStatus() == enums.WORKER_STATUS_RUNNING
		if running && beat.GetActivityTaskSlotsInfo().GetCurrentUsedSlots() > 0 && time.Since(beat.GetHeartbeatTime().AsTime()) < signOfLife {
			return true, nil
		}
		if others, seen := stopped[beat.GetWorkerIdentity()]; others || !seen {
			stopped[beat.GetWorkerIdentity()] = !running
		}
	}
	described, err := connection.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	return slices.ContainsFunc(described.GetPollers(), func(poller *taskqueue.PollerInfo) bool {
		// Without heartbeats, a poller counts for the five minutes that the server remembers it.
		withoutHeartbeats := listErr != nil || len(workers) == 0
		return !stopped[poller.GetIdentity()] && (withoutHeartbeats || time.Since(poller.GetLastAccessTime().AsTime()) < signOfLife)
	}), err
}
