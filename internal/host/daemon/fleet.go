package daemon

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/host/service"
	"github.com/rouse/rouse/task"
)

// Replica returns the worker's part in shared queues, and its API for the network.
func (d *Daemon) Replica() *service.Replica { return d.replica }

func (d *Daemon) wireService() {
	d.calls = &service.Calls{
		Tasks: d.tasks, Host: d.host, Config: d.ownConfig, Logger: d.Logger, Readers: &d.readers, BeforeSession: d.collectTimes, Owns: d.sessions.Owns,
		OwnSessionReads: d.ownSessionReads,
		Route:           func(t *task.Task) { t.Workflow = d.workflowID(t.ID) },
		Promise: func(ctx context.Context, t task.Task) api.Dispatched {
			if t.AtApp() {
				return service.Promise(ctx, d.host.Notifier, t)
			}
			reply := d.promise(ctx, t)
			if len(d.ownConfig().Fleet.Queues) > 0 {
				reply.Remarks = append(reply.Remarks, "Only this worker knows the task, as its config has no store. Replicas need one.")
			}
			return reply
		},
	}
	helpers := settingOf(d.sharedSetting)
	d.replica = &service.Replica{
		Home: d.calls, Config: d.ownConfig, OnCluster: d.Address != Embedded, Machine: d.shared,
		Notifier: &notifier{setting: helpers}, Reporter: helpers, Classifier: rouse.ValueClassifier(helpers.classify),
	}
}

// vet completes a task that came through Temporal, as dispatch does one from the socket.
func (d *Daemon) vet(_ context.Context, t task.Task) (task.Spec, error) {
	return service.Admit(d.ownConfig(), t, config.Config.AllowsWake)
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
