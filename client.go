package rouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// ClientOptions configures a Client.
type ClientOptions struct {
	// TaskQueue is the queue of the workers that have the plugin. Required.
	TaskQueue string
	// Host takes the baseline before Dispatch returns, so that an edit a moment
	// later counts as a change. Default: a worker takes it when the workflow starts.
	Host *Host
	// Archive reads what the host's Recorder wrote. Default: ask Temporal, which
	// knows a task until the namespace's retention ends.
	Archive Archive
	// DataConverter is the connection's, if that is not Temporal's default. It
	// reads a task that no worker has taken up yet.
	DataConverter converter.DataConverter
}

// Client dispatches and steers tasks.
type Client struct {
	temporal client.Client
	options  ClientOptions
	archive  Archive
}

// NewClient returns a client on a Temporal connection, which stays the caller's to close.
func NewClient(connection client.Client, options ClientOptions) *Client {
	c := &Client{temporal: connection, options: options, archive: options.Archive}
	if c.archive == nil {
		c.archive = history{temporal: connection, converter: cmp.Or(options.DataConverter, converter.GetDefaultDataConverter())}
	}
	return c
}

// WorkflowID returns the ID of a task's workflow, unless Task.Workflow names another.
func WorkflowID(id task.ID) string { return workflows.IDPrefix + string(id) }

func workflowOf(t task.Task) string { return cmp.Or(t.Workflow, WorkflowID(t.ID)) }

// Dispatch starts a task and returns at once. A spec with no ID gets a random
// one; a spec whose ID is taken starts nothing, and returns that task.
func (c *Client) Dispatch(ctx context.Context, spec task.Spec) (task.Task, error) {
	t, err := c.Prepare(ctx, spec)
	if err != nil {
		return task.Task{}, err
	}
	if err := c.Start(ctx, t); errors.Is(err, ErrAlreadyStarted) {
		return c.Get(ctx, t.ID)
	} else if err != nil {
		return task.Task{}, err
	}
	return t, nil
}

// Prepare is the first half of Dispatch: it checks the spec and takes the baseline.
func (c *Client) Prepare(ctx context.Context, spec task.Spec) (task.Task, error) {
	spec.ID = cmp.Or(spec.ID, task.NewID())
	if c.options.Host == nil {
		return task.Task{Spec: spec, State: task.Queued}, spec.Validate()
	}
	return activities.Admit(ctx, *c.options.Host, spec)
}

// ErrAlreadyStarted is Start's answer for an ID that has a workflow.
var ErrAlreadyStarted = errors.New("a task with this ID has already been started")

// Start is the second half of Dispatch: it starts the workflow of a prepared task.
func (c *Client) Start(ctx context.Context, t task.Task) error {
	options := c.startOptions(t)
	options.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE
	return c.start(ctx, options, t)
}

func (c *Client) start(ctx context.Context, options client.StartWorkflowOptions, t task.Task) error {
	options.WorkflowExecutionErrorWhenAlreadyStarted = true
	options.EnableEagerStart = true
	_, err := c.temporal.ExecuteWorkflow(ctx, options, workflows.Name, t)
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return ErrAlreadyStarted
	}
	if err != nil {
		return fmt.Errorf("start the workflow of task %s: %w", t.ID, err)
	}
	return nil
}

func (c *Client) startOptions(t task.Task) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID:                  workflowOf(t),
		TaskQueue:           c.options.TaskQueue,
		WorkflowTaskTimeout: workflows.TaskTimeout,
		StaticSummary:       workflows.Markdown(t.Title),
	}
}

// Get returns a task as it stands, or task.ErrNotFound.
func (c *Client) Get(ctx context.Context, id task.ID) (task.Task, error) {
	return c.archive.Get(ctx, id)
}

// Wait returns once the result and the verdict are in, and any apply has been
// made or held. A report or a wake may still follow. For a workflow that was
// terminated, it waits until someone calls [Client.Recover].
func (c *Client) Wait(ctx context.Context, id task.ID) (task.Task, error) {
	return c.archive.Await(ctx, id, task.Task.Settled)
}
