package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/workflows"
)

const token = "made-up-token-8f3a1c"

// jobs is one job in each of the three kinds. Its input says how it behaves.
type jobs struct{ waiting sync.Map }

func (j *jobs) act(ctx context.Context, how string) (string, error) {
	switch {
	case how == "fail", how == "fail once" && activity.GetInfo(ctx).Attempt == 1:
		return "", errors.New("no rows for " + token)
	case how == "panic":
		panic("a bug")
	case how == "large":
		return strings.Repeat("row\n", task.MaxResultBytes) + "last row", nil
	case how == "wait":
		j.waiting.Store(activity.GetInfo(ctx).WorkflowExecution.ID, true)
		for ctx.Err() == nil {
			activity.RecordHeartbeat(ctx)
			time.Sleep(20 * time.Millisecond)
		}
		return "", ctx.Err()
	}
	return "42 rows", nil
}

func (j *jobs) function(ctx context.Context, t task.Task, output io.Writer) (string, error) {
	var how string
	_ = json.Unmarshal(t.Call.Input, &how)
	if how == "wait" {
		fmt.Fprintln(output, "half way")
	}
	return j.act(ctx, how)
}

func (j *jobs) workflow(ctx workflow.Context, how string) (result string, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Hour, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1}})
	err = workflow.ExecuteActivity(ctx, "job", how).Get(ctx, &result)
	return result, err
}

func (j *jobs) awaitWaiting(t *testing.T, id task.ID) {
	t.Helper()
	rig.Eventually(t, "the job to start", func() bool {
		found := false
		j.waiting.Range(func(workflowID, _ any) bool {
			found = strings.HasPrefix(workflowID.(string), rouse.WorkflowID(id))
			return !found
		})
		return found
	})
}

func callOf(kind, how string) *task.Call {
	var call task.Call
	check(json.Unmarshal(fmt.Appendf(nil, `{%q: "job", "input": %q, "heartbeat": "8s"}`, kind, how), &call))
	return &call
}

// Each case is dispatched first and checked later, so that their waits overlap.
func TestCalls(t *testing.T) {
	t.Parallel()
	var j jobs
	ctx, secrets := inproc.Context(t), func(task.ID) []string { return []string{token} }
	home := newHost(t, rouse.Host{Secrets: secrets}).Run()
	away := newHost(t, rouse.Host{Secrets: secrets, Functions: map[string]rouse.Function{"job": j.function}})
	away.Worker.RegisterActivityWithOptions(j.act, activity.RegisterOptions{Name: "job"})
	away.Worker.RegisterActivityWithOptions(func(context.Context) (map[string]int, error) { return map[string]int{"rows": 42}, nil }, activity.RegisterOptions{Name: "object"})
	away.Worker.RegisterActivityWithOptions(func(context.Context) (*durationpb.Duration, error) { return durationpb.New(1), nil }, activity.RegisterOptions{Name: "proto"})
	away.Worker.RegisterWorkflowWithOptions(j.workflow, workflow.RegisterOptions{Name: "job"})
	away.Run()

	type want struct {
		kind task.OutcomeKind
		text string
	}
	wants, names := map[task.ID]want{}, map[task.ID]string{}
	expect := func(name string, spec task.Spec, kind task.OutcomeKind, text string) task.ID {
		if spec.On == "" {
			spec.On = away.Queue
		}
		id := home.Send(spec)
		wants[id], names[id] = want{kind, text}, name
		return id
	}
	const brief = task.Duration(time.Second)
	var cancelled []task.ID
	for kind, lastWords := range map[string]string{"function": "half way", "activity": "", "workflow": ""} {
		cancelled = append(cancelled, expect(kind+" is cancelled", task.Spec{Call: callOf(kind, "wait")}, task.Cancelled, lastWords))
		expect(kind+" times out", task.Spec{Call: callOf(kind, "wait"), Timeout: brief}, task.TimedOut, "")
		expect(kind+" succeeds", task.Spec{Call: callOf(kind, "")}, task.Succeeded, "42 rows")
		expect(kind+" fails", task.Spec{Call: callOf(kind, "fail")}, task.Failed, "no rows for")
		expect(kind+" panics", task.Spec{Call: callOf(kind, "panic")}, task.Failed, "a bug")
		expect(kind+" returns too much", task.Spec{Call: callOf(kind, "large")}, task.Succeeded, "last row")
		expect(kind+" has no worker", task.Spec{Call: callOf(kind, ""), On: "nobody", Patience: brief}, task.NotStarted, "No worker took it from queue nobody")
	}
	for _, kind := range []string{"function", "activity"} {
		expect(kind+" is not repeated", task.Spec{Call: callOf(kind, "fail once")}, task.Failed, "no rows")
		again := callOf(kind, "fail once")
		again.Attempts = 2
		expect(kind+" is repeated if asked", task.Spec{Call: again}, task.Succeeded, "42 rows")
	}
	expect("an object is shown as JSON", task.Spec{Call: &task.Call{Activity: "object"}}, task.Succeeded, `"rows": 42`)
	expect("a result that is not JSON is no failure", task.Spec{Call: &task.Call{Activity: "proto"}}, task.Succeeded, "not JSON")
	expect("an unknown activity", task.Spec{Call: &task.Call{Activity: "nope"}}, task.Failed, "nope")
	unknown := expect("an unknown workflow", task.Spec{Call: &task.Call{Workflow: "nope"}, Patience: brief}, task.NotStarted, "knows the job")
	expect("an activity with no heartbeat times out", task.Spec{Call: &task.Call{Activity: "job"}, On: "nobody", Timeout: brief}, task.TimedOut, "")
	terminated := expect("a child is terminated", task.Spec{Call: callOf("workflow", "wait")}, task.Lost, "was terminated")

	for _, id := range cancelled {
		j.awaitWaiting(t, id)
		require.NoError(t, home.Temporal.SignalWorkflow(ctx, rouse.WorkflowID(id), "", "cancel", nil))
	}
	j.awaitWaiting(t, terminated)
	childOf := func(id task.ID) string {
		parent, err := home.Get(ctx, id)
		require.NoError(t, err)
		return workflows.ChildID(parent)
	}
	require.NoError(t, home.Temporal.TerminateWorkflow(ctx, childOf(terminated), "", "test"))

	for id, want := range wants {
		notice := home.Told(id)
		t.Run(names[id], func(t *testing.T) {
			require.Equal(t, want.kind, notice.Task.Outcome.Kind, notice.Text)
			require.Contains(t, notice.Text, want.text)
			require.NotContains(t, notice.Text, token)
		})
	}
	child, err := home.Temporal.DescribeWorkflowExecution(ctx, childOf(unknown), "")
	require.NoError(t, err)
	require.Equal(t, enums.WORKFLOW_EXECUTION_STATUS_TERMINATED, child.GetWorkflowExecutionInfo().GetStatus(), "a job that was reported as not started must not start later")
}

func TestAFunctionWhoseWorkerStopsIsLost(t *testing.T) {
	t.Parallel()
	var c counted
	home, away := newHost(t, rouse.Host{}).Run(), newHost(t, c.host()).Run()
	id := home.Send(task.Spec{Call: job, On: away.Queue})
	c.awaitStart(t)
	away.Worker.Stop()
	require.Equal(t, task.Lost, home.Told(id).Task.Outcome.Kind)
}
