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

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/admission"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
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
	// DataConverter is the connection's, if that is not Temporal's default.
	// It reads a task from its workflow's history. Default: the host's.
	DataConverter converter.DataConverter
}

// Client dispatches, reads and steers tasks.
type Client struct {
	temporal client.Client
	options  ClientOptions
	// host is zero if the options have none.
	host    engine.Host
	history history
	archive Archive
}

// NewClient returns a client on a Temporal connection, which stays the caller's to close.
func NewClient(connection client.Client, options ClientOptions) *Client {
	c := &Client{temporal: connection, options: options, archive: options.Archive}
	if options.Host != nil {
		c.host = engine.New(*options.Host)
	}
	c.host.DataConverter = cmp.Or(options.DataConverter, c.host.DataConverter)
	c.history = history{temporal: connection, host: c.host}
	if c.host.Store != nil {
		c.archive = storeArchive{c.host.Store}
	} else if c.archive == nil {
		c.archive = c.history
	}
	return c
}

// WorkflowID returns the ID of a task's workflow, unless Task.Workflow names another.
func WorkflowID(id task.ID) string { return workflows.IDPrefix + string(id) }

func workflowOf(t task.Task) string { return cmp.Or(t.Workflow, WorkflowID(t.ID)) }

// Dispatch starts a task and returns at once. A spec with no ID gets a random
// one; a spec whose ID is taken changes nothing, and returns that task if it is the same owner's. With a
// Store, the task ends in a notice from here on, even if Temporal is down now.
func (c *Client) Dispatch(ctx context.Context, spec task.Spec) (task.Task, error) {
	if spec.ID != "" && spec.ID.Validate() == nil {
		// A source may note each dispatch, so a repeat must not get as far as a baseline.
		if known, err := c.dispatched(ctx, spec); !errors.Is(err, task.ErrNotFound) {
			return known, err
		}
	}
	t, err := c.Prepare(ctx, spec)
	if err == nil {
		err = c.Start(ctx, t)
	}
	if errors.Is(err, ErrAlreadyStarted) {
		return c.dispatched(ctx, t.Spec)
	} else if err != nil {
		return task.Task{}, err
	}
	return t, nil
}

// dispatched returns the task that has a spec's ID, unless that is another owner's.
func (c *Client) dispatched(ctx context.Context, spec task.Spec) (task.Task, error) {
	t, err := c.Get(ctx, spec.ID)
	if err == nil && t.Owner != spec.Owner {
		return task.Task{}, task.Refuse(fmt.Errorf("%w: give the task another ID than %s", ErrIDTaken, spec.ID))
	}
	return t, err
}

// Prepare is the first half of Dispatch: it checks the spec and takes the baseline.
func (c *Client) Prepare(ctx context.Context, spec task.Spec) (t task.Task, err error) {
	spec.ID = cmp.Or(spec.ID, task.NewID())
	if c.options.Host == nil {
		t, err = task.Task{Spec: spec, State: task.Queued, Origin: task.FromTemporal}, spec.Validate()
	} else {
		t, err = admission.Admit(ctx, c.host, spec)
	}
	t.Workflow, t.Queue = WorkflowID(spec.ID), c.options.TaskQueue
	return t, err
}

// ErrAlreadyStarted is Start's answer for an ID that another task has.
var ErrAlreadyStarted = errors.New("a task with this ID has already been started")

// Start is the second half of Dispatch: it starts the workflow of a prepared task.
func (c *Client) Start(ctx context.Context, t task.Task) error {
	if c.host.Store == nil {
		if err := t.ValidateSize(); err != nil {
			return err
		}
		options := c.startOptions(t)
		options.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE
		return c.startWorkflow(ctx, options, t)
	}
	if err := c.Keep(ctx, t); err != nil {
		return err
	}
	if err := c.StartKept(ctx, t); err != nil {
		engine.Logger(c.host).Warn("a workflow did not start, and is left to recovery", "task", t.ID, "error", err)
	}
	return nil
}

// Keep is the first half of Start, given a Store: it stores a prepared task.
// The plugin starts the task within seconds, and StartKept does so at once.
func (c *Client) Keep(ctx context.Context, t task.Task) error {
	if c.host.Store == nil {
		return ErrNoStore
	}
	err := engine.Add(ctx, c.host, t)
	if errors.Is(err, ErrIDTaken) {
		return ErrAlreadyStarted
	}
	return err
}

// StartKept starts the workflow of a task that Keep has stored. The store says
// which task an ID means, so a closed workflow of an earlier task is no obstacle.
func (c *Client) StartKept(ctx context.Context, t task.Task) error {
	if err := c.startWorkflow(ctx, c.startOptions(t), t); !errors.Is(err, ErrAlreadyStarted) {
		return err
	}
	return nil
}

func (c *Client) startWorkflow(ctx context.Context, options client.StartWorkflowOptions, t task.Task) error {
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
	options := client.StartWorkflowOptions{
		ID:                  workflowOf(t),
		TaskQueue:           cmp.Or(t.Queue, c.options.TaskQueue),
		WorkflowTaskTimeout: workflows.TaskTimeout,
		StaticSummary:       workflows.Markdown(t.Title),
	}
	if c.host.SearchAttributes {
		options.TypedSearchAttributes = temporal.NewSearchAttributes(workflows.Attributes(t, temporal.SearchAttributes{})...)
	}
	if t.FirstRun != "" {
		options.Memo = map[string]any{"first_run_id": t.FirstRun}
	}
	return options
}
