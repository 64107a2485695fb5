package product

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/sdk/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

func TestABusyPoolQueues(t *testing.T) {
	t.Parallel()
	p := runProduct(t, rouse.Host{Store: newStore(t)})
	options := inproc.Options
	options.WorkerHeartbeatInterval = time.Second
	pool := worker.New(inproc.Dial(t, options), p.Queue+"-pool", worker.Options{MaxConcurrentActivityExecutionSize: 1})
	began := make(chan struct{}, 2)
	pool.RegisterActivityWithOptions(func() error {
		began <- struct{}{}
		<-p.release
		return nil
	}, activity.RegisterOptions{Name: "slow"})
	require.NoError(t, pool.Start())
	spec := task.Spec{Call: &task.Call{Activity: "slow"}, On: p.Queue + "-pool", Patience: task.Duration(time.Second)}
	first := p.Send(spec)
	<-began
	second := p.Send(spec)
	rig.Eventually(t, "its patience to run out twice", func() bool {
		require.Nil(t, must(p.Get(p.ctx, second))(t).Outcome)
		return strings.Count(p.history(rouse.WorkflowID(second)), "activity_task_timed_out_event") == 2
	})
	require.Equal(t, task.Succeeded, p.finish(first).Outcome.Kind)
	require.Equal(t, task.Succeeded, p.finish(second).Outcome.Kind)

	pool.Stop()
	require.Equal(t, task.NotStarted, p.Done(p.Send(spec)).Outcome.Kind)
}

func TestAVersionedWorkerStarts(t *testing.T) {
	t.Parallel()
	plugin := must(rouse.NewPlugin(rouse.Host{Notifier: &inproc.Inbox{}, Functions: map[string]rouse.Function{
		"job": func(context.Context, task.Task, io.Writer) (string, error) { return "", nil },
	}}))(t)
	w := worker.New(inproc.Dial(t, inproc.Options), "versioned", worker.Options{Plugins: []worker.Plugin{plugin}, DeploymentOptions: worker.DeploymentOptions{
		UseVersioning: true, Version: worker.WorkerDeploymentVersion{DeploymentName: "product", BuildID: "1"},
	}})
	require.NotPanics(t, func() { require.NoError(t, w.Start()) })
	w.Stop()
}

func TestTasksCanBeFoundByTheirSearchAttributes(t *testing.T) {
	t.Parallel()
	p := runProduct(t, rouse.Host{Store: newStore(t), SearchAttributes: true})
	owner := task.Owner(task.NewID())
	finds := func(runs int, query string) {
		t.Helper()
		query = fmt.Sprintf("RouseOwner = '%[1]s' AND RouseSession = '%[1]s' AND %s", owner, query)
		rig.Eventually(t, query, func() bool {
			return must(p.Temporal.CountWorkflow(p.ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: query}))(t).GetCount() == int64(runs)
		})
	}
	held := p.hold(ask(owner))
	finds(1, "RouseWaiting = true AND RouseVerdict = 'advisory' AND RouseOutcome = 'succeeded' AND RouseTitle = 'report'")
	must(p.Accept(p.ctx, held.ID))(t)
	later := p.Done(held.ID)
	finds(1, "RouseWaiting = false")
	finds(2, fmt.Sprintf("RouseTask = '%s'", held.ID))

	require.NotEqual(t, held.Run, later.Run)
	described := must(p.Temporal.DescribeWorkflowExecution(p.ctx, later.Workflow, later.Run))(t)
	require.Contains(t, described.GetWorkflowExecutionInfo().GetMemo().String(), held.Run)
	var metadata sdk.WorkflowMetadata
	require.NoError(t, must(p.Temporal.QueryWorkflow(p.ctx, later.Workflow, later.Run, "__temporal_workflow_metadata"))(t).Get(&metadata))
	require.Contains(t, metadata.GetCurrentDetails(), "(/namespaces/default/workflows/"+held.Workflow+"/"+held.Run+"/history)")
}

func TestAWorkerDoesNotStartWithoutItsSearchAttributes(t *testing.T) {
	t.Parallel()
	ctx, options := inproc.Context(t), inproc.Options
	options.Namespace = "bare"
	connection := inproc.Dial(t, options)
	must(connection.WorkflowService().RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
		Namespace: options.Namespace, WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
	}))(t)
	plugin := must(rouse.NewPlugin(rouse.Host{Notifier: &inproc.Inbox{}, Temporal: connection, SearchAttributes: true}))(t)
	require.ErrorContains(t, worker.New(connection, "queue", worker.Options{Plugins: []worker.Plugin{plugin}}).Start(), "call AddSearchAttributes")

	for range 2 {
		require.NoError(t, rouse.AddSearchAttributes(ctx, connection, options.Namespace))
	}
	listed := must(connection.OperatorService().ListSearchAttributes(ctx, &operatorservice.ListSearchAttributesRequest{Namespace: options.Namespace}))(t)
	require.Len(t, listed.GetCustomAttributes(), len(task.SearchAttributes))
	require.Equal(t, enums.INDEXED_VALUE_TYPE_BOOL, listed.GetCustomAttributes()["RouseWaiting"])
}
