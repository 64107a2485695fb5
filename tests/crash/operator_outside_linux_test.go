//go:build outside

package crash

import (
	"context"
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

var outageFlag = flag.Duration("outage", 3*time.Second, "how long TestTemporalOutage keeps Temporal down")

func TestTemporalOutage(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	w := c.newWorld(t)
	lasting := w.start(fullPlan, inJob)
	w.holdAt(boundaries, func([]*job) { c.kill() })
	during := w.start(fullPlan)
	require.True(t, during.delayed.Load(), "run says that Temporal is not answering")
	time.Sleep(*outageFlag)
	c.start()
	back := time.Now()
	lasting.open(inJob)
	found := w.requireKept()
	t.Logf("all was done %s after Temporal's return", time.Since(back))
	require.Equal(t, len(boundaries)+2, found.outcomes[task.Succeeded])
}

func TestOperators(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	for name, test := range map[string]func(*testing.T, *cluster, *world){
		"each order at every boundary":                            ordersAtEveryBoundary,
		"terminate stops the job, tells, and does nothing more":   terminateStopsAll,
		"terminate keeps an apply in its gate from going ahead":   terminateInGate,
		"a reset to any point repeats nothing and undoes nothing": resetsChangeNothing,
		"a workflow that is gone or stuck is picked up":           goneOrStuck,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c, c.newWorld(t))
		})
	}
}

func ordersAtEveryBoundary(t *testing.T, c *cluster, w *world) {
	t.Helper()
	for _, b := range c.orders() {
		// During the baseline there is no workflow yet.
		w.holdAt(boundaries[1:], func(held []*job) {
			for _, j := range held {
				if !b.strike(w, j, seeded()) {
					t.Logf("%s missed %s", b.name, j.id)
				}
			}
		})
	}
	w.requireKept()
}

func terminateStopsAll(t *testing.T, c *cluster, w *world) {
	t.Helper()
	j := w.start(plan{apply: true, wake: true, report: true}, inJob)
	w.awaitRunning(j)
	j.stopped.Store(true)
	require.NoError(t, w.give(j, c.terminate))
	require.Contains(t, w.awaitResult(j).Text, task.ByTerminate)
	w.requireKept()
	done := w.Done(j.id)
	require.Equal(t, task.Cancelled, done.Outcome.Kind)
	require.Equal(t, task.ApplySkipped, done.Apply.State)
	require.Equal(t, task.ReportSkipped, done.Report.State)
	require.Empty(t, w.agent.of(j.id))
}

func terminateInGate(t *testing.T, c *cluster, w *world) {
	t.Helper()
	j := w.newJob(fullPlan, inGate)
	w.await(w.launch(j), func() bool { return j.isAt(inGate) })
	// Recovery comes too late for this, so it is the apply that must notice.
	j.stopped.Store(true)
	require.NoError(t, w.give(j, c.terminate))
	j.open(inGate)
	w.requireKept()
	require.Empty(t, j.lines("applies"))
	require.Empty(t, w.agent.of(j.id))
}

func resetsChangeNothing(t *testing.T, c *cluster, w *world) {
	t.Helper()
	resetEverywhere(c, w, func(before, after task.Task) {
		after.Revision = before.Revision
		require.Equal(t, before, after)
	})
	require.Zero(t, w.requireKept().repeats)
}

// resetEverywhere resets the first run of an applied, a held and a dismissed task to each of its points.
func resetEverywhere(c *cluster, w *world, compare func(before, after task.Task)) {
	ctx := context.Background()
	applied, held, dismissed := w.start(fullPlan), w.start(plan{apply: true, stale: duringJob}), w.start(plan{apply: true, stale: duringJob})
	latestRun := func(j *job) (id string) {
		rig.Eventually(w.T, "the workflow to complete", func() bool {
			described, err := c.client.DescribeWorkflowExecution(ctx, w.workflowOf(j), "")
			id = described.GetWorkflowExecutionInfo().GetExecution().GetRunId()
			return err == nil && described.GetWorkflowExecutionInfo().GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED
		})
		return id
	}
	for _, j := range []*job{applied, held, dismissed} {
		first := latestRun(j)
		if j == dismissed {
			w.decideOn(j, "dismiss")
			latestRun(j)
		}
		// A gate that looked again would now let the result through.
		j.write("state", "old\n")
		// The stored record is compared, since a reading gives the verdict as of that moment.
		before := w.recordOf(w.Done(j.id).ID)
		for _, point := range c.resetPoints(ctx, w.workflowOf(j), first) {
			require.NoError(w.T, c.reset(ctx, w.workflowOf(j), first, point))
			latestRun(j)
			compare(before, w.recordOf(w.Done(j.id).ID))
		}
		if j != applied {
			j.write("state", "new\n")
		}
	}
}

func goneOrStuck(t *testing.T, c *cluster, w *world) {
	t.Helper()
	gone, stuck := w.start(fullPlan, inJob), w.start(fullPlan, inJob)
	w.awaitRunning(gone)
	w.awaitRunning(stuck)
	// A delete terminates first, and recovery may see either.
	gone.stopped.Store(true)
	require.NoError(t, w.give(gone, c.delete))
	// No task of this workflow can succeed, as with a history that does not replay.
	require.NoError(t, w.give(stuck, func(ctx context.Context, workflow string) error {
		_, err := c.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
			ID: workflow, TaskQueue: rig.JSON[api.StatusReply](w.Home, "daemon", "status").TaskQueue, WorkflowTaskTimeout: 3 * time.Second,
			WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING,
		}, "NoSuchWorkflow")
		return err
	}))
	began := time.Now()
	for _, j := range []*job{gone, stuck} {
		j.open(inJob)
		w.awaitResult(j)
		t.Logf("%s was reported after %s", j.id, time.Since(began))
	}
	w.requireKept()
	require.Equal(t, task.Succeeded, w.Done(stuck.id).Outcome.Kind)
}
