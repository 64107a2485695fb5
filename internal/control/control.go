// Package control starts, steers and recovers the workflows of tasks. It is the logic behind rouse.Client and the plugin's upkeep.
package control

import (
	"cmp"
	"context"

	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/admission"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// Archive reads the latest record of a task.
type Archive interface {
	// Get returns the task, or task.ErrNotFound.
	Get(ctx context.Context, id task.ID) (task.Task, error)
	// Await returns the first record for which done holds.
	Await(ctx context.Context, id task.ID, done func(task.Task) bool) (task.Task, error)
}

// keeper is whoever has the last word on tasks: the host's store, or Temporal for a host with none.
// All that differs between those two hosts in this package is in its two implementations.
type keeper interface {
	Archive
	admission.Records
	// Restore copies a task from the workflow with this ID, unless it is known.
	Restore(ctx context.Context, workflowID string) error
	// Acknowledge notes that the session that asked has the result.
	Acknowledge(ctx context.Context, t task.Task) error
	// startAdded starts the workflow of a task that Add has taken, unless Add has done so.
	startAdded(ctx context.Context, t task.Task)
	// load finds the record that a run goes on from. A task that is not known has to be admitted.
	load(ctx context.Context, l activities.Loading) (t task.Task, known bool, err error)
	// withRun adds to a record what only its workflow's last run shows.
	withRun(ctx context.Context, t task.Task, run *workflow.WorkflowExecutionInfo) (task.Task, error)
	// hasExpired reports whether a task that is not known has been, and is over.
	hasExpired(t task.Task) bool
}

// Tasks controls the tasks of one host.
type Tasks struct {
	keeper
	temporal client.Client
	host     engine.Host
	// queue is for the tasks that name none.
	queue string
}

// New returns the control of a host's tasks. A host with no store may give an archive, which spares it questions to Temporal.
func New(connection client.Client, host engine.Host, queue string, archive Archive) *Tasks {
	c := &Tasks{temporal: connection, host: host, queue: queue}
	if host.HasStore() {
		c.keeper = stored{host.Records(), c}
	} else {
		c.keeper = storeless{cmp.Or[Archive](archive, historyArchive{c}), c}
	}
	return c
}

// WorkflowID returns the ID of a task's workflow, unless Task.Workflow names another.
func WorkflowID(id task.ID) string { return workflows.IDPrefix + string(id) }

// WorkflowOf returns the ID of a task's workflow.
func WorkflowOf(t task.Task) string { return cmp.Or(t.Workflow, WorkflowID(t.ID)) }
