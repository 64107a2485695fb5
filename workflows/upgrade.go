package workflows

import (
	"errors"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
)

// begunByVersion01 reports whether release 0.1 ran the start of this history,
// which today's code cannot replay. Its input has no origin. Nor has the input
// from another SDK, which the version marker tells apart.
func begunByVersion01(ctx workflow.Context, t task.Task) bool {
	return t.Origin == "" && workflow.GetVersion(ctx, "store", workflow.DefaultVersion, 1) == workflow.DefaultVersion
}

// handOver ends such a run at its next workflow task. A new one goes on from the
// store's record, or from what the old history shows.
func handOver(ctx workflow.Context, t task.Task) error {
	err := workflow.SetQueryHandler(ctx, QueryTask, func() (task.Task, error) {
		return task.Task{}, errors.New("an earlier release began this run, so read its history")
	})
	if err != nil {
		return err
	}
	t = engine.FromVersion01(t)
	t.Run = workflow.GetInfo(ctx).WorkflowExecution.RunID
	return workflow.NewContinueAsNewError(ctx, Name, t)
}

func tookOver(info *workflow.Info, t task.Task) bool {
	return t.Run != "" && t.Run == info.ContinuedExecutionRunID
}

// takesBack is false on replaying release 0.2, which heeded a dead turn only while a sent wake awaited its answer.
func takesBack(ctx workflow.Context) bool {
	return workflow.GetVersion(ctx, "take-back", workflow.DefaultVersion, 1) != workflow.DefaultVersion
}

// retriesRecords is false on replaying release 0.2, which gave a record or a summary up after one try.
func retriesRecords(ctx workflow.Context) bool {
	return workflow.GetVersion(ctx, "retry-records", workflow.DefaultVersion, 1) != workflow.DefaultVersion
}
