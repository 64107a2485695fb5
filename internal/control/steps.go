package control

import (
	"cmp"
	"context"
	"errors"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// Steps are the activities that need a client. Each exported method is one.
type Steps struct {
	host engine.Host
	// connected, if it has room, is sent the worker's connection when a task is loaded. Only a step can get at that.
	connected chan<- client.Client
}

// Registry is the part of a worker that takes activities.
type Registry interface {
	RegisterActivityWithOptions(any, activity.RegisterOptions)
}

// Register gives a worker all of a host's activities. connected may be nil.
func Register(registry Registry, host parts.Host, connected chan<- client.Client) {
	named := activity.RegisterOptions{Name: activities.Prefix}
	registry.RegisterActivityWithOptions(activities.New(host), named)
	registry.RegisterActivityWithOptions(&Steps{engine.New(host), connected}, named)
}

func (s *Steps) tasks(ctx context.Context) *Tasks {
	info, host := activity.GetInfo(ctx), s.host
	host.Namespace = info.Namespace
	return New(cmp.Or[client.Client](host.Temporal, activity.GetClient(ctx)), host, info.TaskQueue, nil)
}

// Load finds a task's latest record. A workflow's input may be old, or made up.
func (s *Steps) Load(ctx context.Context, l activities.Loading) (activities.Loaded, error) {
	defer engine.Heartbeat(ctx)()
	c := s.tasks(ctx)
	select {
	case s.connected <- c.temporal:
	default:
	}
	t, known, err := c.load(ctx, l)
	if err == nil && l.TakesOver {
		t, known, err = c.takeOver(ctx, l.Task, t, known)
	}
	loaded := activities.Loaded{
		Known: known, Run: activity.GetInfo(ctx).WorkflowExecution.RunID, HasStore: s.host.HasStore(), SearchAttributes: s.host.SearchAttributes,
	}
	loaded.Rewound = l.Reset && loaded.HasStore && t.Run != loaded.Run
	if t = t.Unmarked(); !engine.SameJSON(t, l.Task) {
		loaded.Record = &t
	}
	return loaded, s.host.Scrubber(t.ID).Failure(err)
}

// takeOver finds out from its history how far a run of release 0.1 got. The
// store's record, where there is one, lacks only what a call returned since.
func (c *Tasks) takeOver(ctx context.Context, input, record task.Task, known bool) (task.Task, bool, error) {
	if known && (record.Call == nil || record.Outcome != nil) {
		return record, true, nil
	}
	last, err := c.LastRecord(ctx, input.Workflow, input.Run)
	if errors.Is(err, errUnreadable) {
		last, err = record, nil
		last.Interrupted = task.ByStuck
	}
	last = engine.FromVersion01(last)
	last.ID, last.Workflow = input.ID, input.Workflow
	if known {
		last.Revision, last.KeepsLog = record.Revision, record.KeepsLog
	}
	// The old run vetted it, if it got as far as a baseline.
	return last, !last.CreatedAt.IsZero(), err
}

// Overtake takes the held results with a new task's key off the waiting list. It also cancels
// the older jobs in the app, and for Spec.Replace all older jobs, and returns once they have ended.
func (s *Steps) Overtake(ctx context.Context, t task.Task) error {
	defer engine.Heartbeat(ctx)()
	c := s.tasks(ctx)
	ids, err := s.host.Store.Predecessors(ctx, t)
	for _, id := range ids {
		older, getErr := s.host.Store.Get(ctx, id)
		switch {
		case getErr != nil:
			err = errors.Join(err, getErr)
		case older.Outcome == nil && (t.Replace || older.AtApp()):
			if _, cancelErr := c.Cancel(ctx, id); !errors.Is(cancelErr, ErrNothingToDo) {
				err = errors.Join(err, cancelErr)
			}
		case older.AwaitsDecision():
			_, recheckErr := c.Update(ctx, older, workflows.SignalRecheck, envelope.Acceptance{})
			err = errors.Join(err, recheckErr)
		}
	}
	return err
}
