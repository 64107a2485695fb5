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
	"sync"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/control"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// NewPlugin returns the plugin for worker.Options.Plugins. It registers
// workflows and activities, all named "rouse.…", and changes no option. For as long
// as the worker runs it also recovers tasks, and given a Store it expires them.
func NewPlugin(host Host) (worker.Plugin, error) {
	switch {
	case host.Notifier == nil && host.Store == nil:
		return nil, errors.New("rouse: the host has no Notifier and no Store, so no result could reach anyone")
	case host.Runner != nil && host.Queue == "":
		return nil, errors.New("rouse: the host has a Runner and no Queue: name a task queue that only this machine polls, or a retry could start a job twice")
	case host.Store != nil && host.Temporal == nil:
		return nil, errors.New("rouse: the host has a Store and no Temporal: give it the worker's connection, on which tasks are recovered")
	case host.SearchAttributes && host.Temporal == nil:
		return nil, errors.New("rouse: the host has SearchAttributes and no Temporal: give it the worker's connection, on which they are checked")
	}
	p := &plugin{host: host, workers: map[string]configured{}, stops: map[string]func(){}}
	var err error
	p.SimplePlugin, err = temporal.NewSimplePlugin(temporal.SimplePluginOptions{
		Name: "rouse", ConfigureWorker: p.noteWorker, RunContextBefore: p.register,
	})
	return p, err
}

type plugin struct {
	*temporal.SimplePlugin
	host Host

	mu sync.Mutex
	// workers and stops hold each worker's options, and what stops its upkeep.
	workers map[string]configured
	stops   map[string]func()
}

// configured is one worker. connected brings its connection, for a host that gave none.
type configured struct {
	worker.PluginConfigureWorkerOptions
	connected chan client.Client
}

func (p *plugin) worker(instanceKey string) configured {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.workers[instanceKey]
}

func (p *plugin) noteWorker(_ context.Context, options worker.PluginConfigureWorkerOptions) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.workers[options.WorkerInstanceKey] = configured{options, make(chan client.Client, 1)}
	return nil
}

func (p *plugin) register(_ context.Context, run temporal.SimplePluginRunContextBeforeOptions) error {
	// A replayer comes here once for each history.
	named := func(name string) workflow.RegisterOptions {
		return workflow.RegisterOptions{Name: name, DisableAlreadyRegisteredCheck: run.WorkflowReplayer, VersioningBehavior: p.versioning(run.InstanceKey)}
	}
	run.Registry.RegisterWorkflowWithOptions(rouseTask, named(workflows.Name))
	run.Registry.RegisterWorkflowWithOptions(rouseLog, named(workflows.LogName))
	run.Registry.RegisterWorkflowWithOptions(rouseDecision, named(workflows.DecisionName))
	control.Register(run.Registry, p.host, p.worker(run.InstanceKey).connected)
	return nil
}

// versioning gives a versioned worker that has no default the behaviour that it
// demands. A task that was pinned to a version would get no notice once that is retired.
func (p *plugin) versioning(instanceKey string) workflow.VersioningBehavior {
	options := p.worker(instanceKey).WorkerOptions
	if options != nil && options.DeploymentOptions.UseVersioning && options.DeploymentOptions.DefaultVersioningBehavior == workflow.VersioningBehaviorUnspecified {
		return workflow.VersioningBehaviorAutoUpgrade
	}
	return workflow.VersioningBehaviorUnspecified
}

// StartWorker implements worker.Plugin.
func (p *plugin) StartWorker(ctx context.Context, options worker.PluginStartWorkerOptions, next func(context.Context, worker.PluginStartWorkerOptions) error) error {
	if p.host.SearchAttributes {
		if err := checkSearchAttributes(ctx, p.host.Temporal); err != nil {
			return err
		}
	}
	w := p.worker(options.WorkerInstanceKey)
	if keeper, ok := p.keeper(w); ok {
		if err := keeper.Resume(ctx, engine.New(p.host).Host); err != nil {
			return err
		}
	}
	if err := p.SimplePlugin.StartWorker(ctx, options, next); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stops[options.WorkerInstanceKey] = wait.Background(context.Background(), func(ctx context.Context) { p.keepUp(ctx, w) })
	return nil
}

// keeper reports false for all but the machine's own worker, since several may share a host.
func (p *plugin) keeper(w configured) (parts.Keeper, bool) {
	keeper, ok := p.host.Runner.(parts.Keeper)
	return keeper, ok && w.TaskQueue == p.host.Queue
}

// keepUp recovers, retires and expires a worker's tasks until ctx ends.
func (p *plugin) keepUp(ctx context.Context, w configured) {
	if keeper, ok := p.keeper(w); ok {
		defer wait.Background(ctx, func(ctx context.Context) { keeper.KeepUp(ctx, engine.New(p.host).Host) })()
	}
	connection := p.host.Temporal
	if connection == nil {
		select {
		case connection = <-w.connected:
		case <-ctx.Done():
			return
		}
	}
	control.New(connection, engine.New(p.host), w.TaskQueue, nil).KeepUp(ctx)
}

// StopWorker implements worker.Plugin.
func (p *plugin) StopWorker(ctx context.Context, options worker.PluginStopWorkerOptions, next func(context.Context, worker.PluginStopWorkerOptions)) {
	p.mu.Lock()
	stop := p.stops[options.WorkerInstanceKey]
	delete(p.stops, options.WorkerInstanceKey)
	p.mu.Unlock()
	if stop != nil {
		stop()
	}
	p.SimplePlugin.StopWorker(ctx, options, next)
}

// The SDK also knows a workflow by its function's bare name. Registered as they
// are, ours would take the place of a host's own Task or Log.

func rouseTask(ctx workflow.Context, t input) (task.Task, error) {
	return workflows.Task(ctx, task.Task(t))
}

func rouseLog(ctx workflow.Context, request activities.LogRequest) (activities.LogPiece, error) {
	return workflows.Log(ctx, request)
}

func rouseDecision(ctx workflow.Context, t task.Task) (task.Task, error) {
	return workflows.Decision(ctx, t)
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
