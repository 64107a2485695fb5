package rouse

import (
	"cmp"
	"context"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/rouse/rouse/internal/control"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/admission"
	"github.com/rouse/rouse/task"
)

// ClientOptions configures a Client.
type ClientOptions struct {
	// TaskQueue is the queue of the workers that have the plugin. Required.
	TaskQueue string
	// Host takes the baseline before Dispatch returns, so that an edit a moment
	// later counts as a change, and checks a verdict again when it is read. Its
	// Store is the client's. Default: a worker takes the baseline when the workflow starts.
	Host *Host
	// Archive reads what the host's Recorder wrote, where there is no Store.
	// Default: ask Temporal, which knows a task until the namespace's retention ends.
	Archive Archive
	// DataConverter is the connection's, if that is not Temporal's default, and Namespace is for one that
	// uses the serialization context. They read a task from its workflow's history. Default: the host's.
	DataConverter converter.DataConverter
	Namespace     string
}

// Archive reads the latest record of a task: Get returns it, or task.ErrNotFound, and Await returns the first for which done holds.
type Archive = control.Archive

// Client dispatches, reads and steers tasks.
type Client struct {
	temporal client.Client
	queue    string
	// host has no parts of its own unless hasHost is set.
	host    engine.Host
	hasHost bool
	tasks   *control.Tasks
}

// NewClient returns a client on a Temporal connection, which stays the caller's to close.
func NewClient(connection client.Client, options ClientOptions) *Client {
	host := *cmp.Or(options.Host, &Host{})
	host.DataConverter, host.Namespace = cmp.Or(options.DataConverter, host.DataConverter), cmp.Or(options.Namespace, host.Namespace)
	c := &Client{temporal: connection, queue: options.TaskQueue, host: engine.New(host), hasHost: options.Host != nil}
	c.tasks = control.New(connection, c.host, c.queue, options.Archive)
	return c
}

// WorkflowID returns the ID of a task's workflow, unless Task.Workflow names another.
func WorkflowID(id task.ID) string { return control.WorkflowID(id) }

// Dispatch starts a task and returns at once. A spec with no ID gets a random one. A spec whose ID is
// known starts nothing: it returns that task if it asks for the same, and otherwise ErrIDTaken. With a
// Store, the task ends in a notice from here on, even if Temporal is down now.
func (c *Client) Dispatch(ctx context.Context, spec task.Spec) (task.Task, error) {
	spec.ID = cmp.Or(spec.ID, task.NewID())
	t, repeat, err := c.tasks.Dispatch(ctx, admission.Request{
		ID: spec.ID, Fingerprint: admission.Fingerprint(task.Task{Spec: spec}),
		Prepare: func(ctx context.Context) (task.Task, error) { return c.Prepare(ctx, spec) },
	})
	switch {
	case err != nil:
		return task.Task{}, err
	case repeat:
		return c.reread(ctx, t, time.Now()), nil
	}
	return t, nil
}

// Prepare checks a spec and takes its baseline, as Dispatch does, but keeps and starts nothing.
// With [Judge], it lets a test call an Applier with no server.
func (c *Client) Prepare(ctx context.Context, spec task.Spec) (t task.Task, err error) {
	spec.ID = cmp.Or(spec.ID, task.NewID())
	if c.hasHost {
		t, err = admission.Prepare(ctx, c.host, spec)
	} else {
		t, err = task.Task{Spec: spec, State: task.Queued, Origin: task.FromTemporal}, spec.Validate()
	}
	t.Workflow, t.Queue = WorkflowID(spec.ID), c.queue
	t.Fingerprint = admission.Fingerprint(task.Task{Spec: spec})
	return t, err
}

// Recover makes sure that a task ends in its notice. A workflow that is gone or
// stuck starts again from the last record. One that was terminated, or is stuck
// a second time, does too, but only to stop the job and tell the human: nothing
// is applied or woken. On a healthy or finished task it does nothing, and reports false.
//
// Given a Store, the plugin calls it by itself.
func (c *Client) Recover(ctx context.Context, id task.ID) (bool, error) {
	return c.tasks.Recover(ctx, id)
}

// Restore copies a task into the Store from the workflow with this ID, unless
// the store has it. It is for a host that has just been given a store, or has lost one.
func (c *Client) Restore(ctx context.Context, workflowID string) error {
	return c.tasks.Restore(ctx, workflowID)
}
