// Package rouse runs background jobs as Temporal workflows that always end in a
// notice, and that judge whether the result still fits before anything acts on it.
//
// A host adds [NewPlugin] to a worker, and dispatches through a [Client].
package rouse

import (
	"context"
	"errors"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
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
			run.Registry.RegisterWorkflowWithOptions(workflows.Task, workflow.RegisterOptions{Name: workflows.Name})
			run.Registry.RegisterWorkflowWithOptions(workflows.Log, workflow.RegisterOptions{Name: workflows.LogName})
			run.Registry.RegisterActivityWithOptions(activities.New(host), activity.RegisterOptions{Name: activities.Prefix})
			return nil
		},
	})
}
