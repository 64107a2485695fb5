package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// Pools lists the shared task queues that the worker's config has it serve now.
func (d *Daemon) Pools() []string {
	if d.Address == Embedded {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.configs.LastGood(d.configPath).Fleet.Queues), func(queue string) bool { return queue == d.TaskQueue() })
}

// PoolHost returns the parts for a shared queue. Any replica may take any step
// of a task there, so it leaves out all that lives in one home: the ledger, the
// inbox, the workspace, wakes and applies. Only the command is pinned to a machine.
func (d *Daemon) PoolHost() rouse.Host {
	sources := maps.Clone(d.host.Sources)
	maps.DeleteFunc(sources, func(kind envelope.Kind, _ rouse.Source) bool {
		return kind != envelope.Probe && kind != envelope.Condition
	})
	return rouse.Host{
		Runner: d.runner, Queue: d.TaskQueue(), Sources: sources, Classifier: d.host.Classifier, Reporter: d.host.Reporter,
		Notifier: d.notifier, Secrets: d.secrets, Admit: d.vet,
	}
}

// allow holds a task that came through Temporal to the worker's own config.
func (d *Daemon) allow(spec task.Spec) error {
	return d.configs.LastGood(d.configPath).Allows(spec)
}

// vet completes a task that came through Temporal, as dispatch does one from the socket.
func (d *Daemon) vet(_ context.Context, t task.Task) (task.Spec, error) {
	settings := d.configs.LastGood(d.configPath)
	spec, err := settings.WithKind(t.Spec)
	// A job that goes elsewhere is its runner's to allow, but an apply runs here.
	if err == nil && (spec.On == "" || spec.Delivery.Apply != "") {
		err = settings.Allows(spec)
	}
	if err = errors.Join(err, settings.AllowsWake(spec.Delivery), checkChannels(settings, spec.Delivery.Notify)); err != nil {
		return spec, task.Refuse(err)
	}
	return spec, nil
}

// pollerLookup bounds a question that only adds a remark.
const pollerLookup = time.Second

// fleetRemarks says what a job's running elsewhere means for its notice.
func (d *Daemon) fleetRemarks(ctx context.Context, t task.Task) []string {
	if t.On == "" {
		return nil
	}
	remarks := []string{fmt.Sprintf("The job runs on queue %s. Its notice comes from this machine, so it is delayed while this one sleeps.", t.On)}
	ctx, cancel := context.WithTimeout(ctx, pollerLookup)
	defer cancel()
	if described, err := d.Temporal.DescribeTaskQueue(ctx, t.On, enums.TASK_QUEUE_TYPE_ACTIVITY); err == nil && len(described.GetPollers()) == 0 {
		if d.Address == Embedded {
			return append(remarks, "No other worker can join the embedded Temporal server, so the job will end as not started. Set TEMPORAL_ADDRESS to a cluster.")
		}
		return append(remarks, "No worker serves that queue now. Unless one comes in time (--on-timeout), the job ends as not started.")
	}
	return remarks
}
