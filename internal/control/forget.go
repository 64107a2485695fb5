package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

const (
	// forgetBatch is how many tasks share one question to Temporal's list of workflows, which has a low rate limit.
	forgetBatch  = 100
	forgetAtOnce = 8
	// closingPatience is how long a cancelled task has for its last notice before its workflow is ended for it.
	closingPatience = 5 * time.Second
)

// Forget cancels an owner's tasks, and erases all that is kept of them. A task's record goes
// last, so that a call that fails can be made again. It returns how many tasks there were.
func (c *Tasks) Forget(ctx context.Context, owner task.Owner, sessions []task.SessionID) (count int, err error) {
	for {
		// The newest come first, so no queued job is started in the slot of one that is cancelled.
		tasks, err := c.host.Store.List(ctx, task.Filter{Owner: owner, Limit: forgetBatch})
		if err != nil {
			return count, err
		}
		if len(tasks) == 0 {
			return count, c.host.Store.DeleteOwned(ctx, owner, sessions)
		}
		if err := c.erase(ctx, owner, tasks); err != nil {
			return count, err
		}
		count += len(tasks)
	}
}

func (c *Tasks) erase(ctx context.Context, owner task.Owner, tasks []task.Task) error {
	each := func(do func(t *task.Task) error) error {
		var group errgroup.Group
		group.SetLimit(forgetAtOnce)
		for i := range tasks {
			group.Go(func() error { return unless(do(&tasks[i]), task.ErrNotFound) })
		}
		return group.Wait()
	}
	err := each(func(t *task.Task) error {
		if t.State == task.Done {
			return nil
		}
		_, err := c.Cancel(ctx, t.ID)
		return unless(err, ErrNothingToDo)
	})
	if err != nil {
		return err
	}
	closing, cancel := context.WithTimeout(ctx, closingPatience)
	defer cancel()
	if err := each(func(t *task.Task) error { return c.close(ctx, closing, t) }); err != nil {
		return err
	}
	listed, err := c.listRuns(ctx, tasks)
	if err != nil {
		return err
	}
	if err := each(func(t *task.Task) error { return c.eraseRuns(ctx, *t, listed[WorkflowOf(*t)]) }); err != nil {
		return err
	}
	var sessions []task.SessionID
	for _, t := range tasks {
		if t.Session != "" && !slices.Contains(sessions, t.Session) {
			sessions = append(sessions, t.Session)
		}
	}
	if err := c.host.Store.DeleteOwned(ctx, owner, sessions); err != nil {
		return err
	}
	return each(func(t *task.Task) error { return c.delete(ctx, t.ID) })
}

// close makes t the task's last record, which is done. Recovery would start an open one again once its workflow is erased.
func (c *Tasks) close(ctx, patience context.Context, t *task.Task) error {
	_, _ = c.Await(patience, t.ID, func(now task.Task) bool { return now.State == task.Done })
	for {
		now, err := c.Get(ctx, t.ID)
		if err != nil {
			return err
		}
		if *t = now; t.State == task.Done {
			return nil
		}
		t.State, t.Notices = task.Done, nil
		if closed, err := c.amend(ctx, t); closed || err != nil {
			return err
		}
	}
}

// listRuns finds, by workflow, the runs that made no record, as that of a second accept does. The list may lag.
func (c *Tasks) listRuns(ctx context.Context, tasks []task.Task) (map[string][]string, error) {
	var quoted []string
	for _, t := range tasks {
		quoted = append(quoted, strconv.Quote(WorkflowOf(t)))
	}
	runs := map[string][]string{}
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowId IN (" + strings.Join(quoted, ", ") + ")"}
	for {
		listed, err := c.temporal.ListWorkflow(ctx, request)
		if err != nil {
			return nil, fmt.Errorf("list the workflows to erase: %w", err)
		}
		for _, run := range listed.GetExecutions() {
			id := run.GetExecution().GetWorkflowId()
			runs[id] = append(runs[id], run.GetExecution().GetRunId())
		}
		if request.NextPageToken = listed.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return runs, nil
		}
	}
}

// eraseRuns has Temporal delete each run of a task's workflow, and its job if that is a workflow. Temporal ends a run that is open.
func (c *Tasks) eraseRuns(ctx context.Context, t task.Task, listed []string) error {
	// The empty ID stands for the latest run.
	runs := slices.Concat([]string{"", t.FirstRun, t.Run}, t.LaterRuns, listed)
	slices.Sort(runs)
	var all []*common.WorkflowExecution
	for _, run := range slices.Compact(runs) {
		all = append(all, &common.WorkflowExecution{WorkflowId: WorkflowOf(t), RunId: run})
	}
	if t.Call != nil && t.Call.Workflow != "" {
		all = append(all, &common.WorkflowExecution{WorkflowId: workflows.ChildID(t)})
	}
	for _, run := range all {
		_, err := c.temporal.WorkflowService().DeleteWorkflowExecution(ctx, &workflowservice.DeleteWorkflowExecutionRequest{
			Namespace: cmp.Or(c.host.Namespace, client.DefaultNamespace), WorkflowExecution: run,
		})
		if err != nil && !engine.IsNotFound(err) {
			return fmt.Errorf("erase the workflow of task %s: %w", t.ID, err)
		}
	}
	return nil
}
