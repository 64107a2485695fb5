// Package rouse runs background jobs as Temporal workflows that always end in a
// notice, and that judge whether the result still fits before anything acts on it.
//
// A host adds [NewPlugin] to a worker, and dispatches through a [Client].
package rouse

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// NewPlugin returns the plugin for worker.Options.Plugins. It registers
// workflows and activities, all named "rouse.…", and changes nothing else.
func NewPlugin(host Host) (worker.Plugin, error) {
	if host.Notifier == nil {
		return nil, errors.New("rouse: the host has no Notifier, so no result could reach anyone")
	}
	if host.Runner != nil && host.Queue == "" {
		return nil, errors.New("rouse: the host has a Runner and no Queue: name a task queue that only this machine polls, or a retry could start a job twice")
	}
	return temporal.NewSimplePlugin(temporal.SimplePluginOptions{
		Name: "rouse",
		RunContextBefore: func(_ context.Context, run temporal.SimplePluginRunContextBeforeOptions) error {
			// A replayer comes here once for each history.
			again := run.WorkflowReplayer
			run.Registry.RegisterWorkflowWithOptions(rouseTask, workflow.RegisterOptions{Name: workflows.Name, DisableAlreadyRegisteredCheck: again})
			run.Registry.RegisterWorkflowWithOptions(rouseLog, workflow.RegisterOptions{Name: workflows.LogName, DisableAlreadyRegisteredCheck: again})
			run.Registry.RegisterActivityWithOptions(activities.New(host), activity.RegisterOptions{Name: activities.Prefix})
			return nil
		},
	})
}

// The SDK also knows a workflow by its function's bare name. Registered as they
// are, ours would take the place of a host's own Task or Log.

func rouseTask(ctx workflow.Context, t input) (task.Task, error) {
	return workflows.Task(ctx, task.Task(t))
}

func rouseLog(ctx workflow.Context, request activities.LogRequest) (activities.LogPiece, error) {
	return workflows.Log(ctx, request)
}

// input is a task that refuses a misspelt field, which would drop a guard
// unseen. A record may hold unknown fields, since a newer worker may have made it.
type input task.Task

func (in *input) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*task.Task)(in)); err != nil || !in.CreatedAt.IsZero() {
		return err
	}
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	return strict.Decode(new(task.Task))
}
