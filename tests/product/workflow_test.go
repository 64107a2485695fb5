package product

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/workflows"
)

// conversation dispatches a task, and continues as new after that and after each signal but the last.
func conversation(ctx workflow.Context, spec *task.Spec, heard []task.Standing) ([]task.Standing, error) {
	if spec != nil {
		if _, err := rouse.DispatchFrom(ctx, "", *spec); err != nil {
			return nil, err
		}
		return nil, workflow.NewContinueAsNewError(ctx, conversation, nil, heard)
	}
	var t task.Task
	rouse.Results(ctx).Receive(ctx, &t)
	if heard = append(heard, t.Standing()); t.AwaitsDecision() {
		return nil, workflow.NewContinueAsNewError(ctx, conversation, nil, heard)
	}
	return heard, nil
}

func (p *product) converse(spec task.Spec) client.WorkflowRun {
	p.t.Helper()
	return must(p.Temporal.ExecuteWorkflow(p.ctx, client.StartWorkflowOptions{TaskQueue: p.Queue}, conversation, &spec, nil))(p.t)
}

// awaitRunAfter returns the ID of the run that follows one.
func (p *product) awaitRunAfter(workflowID, runID string) (next string) {
	p.t.Helper()
	rig.Eventually(p.t, "the next run", func() bool {
		next = must(p.Temporal.DescribeWorkflowExecution(p.ctx, workflowID, ""))(p.t).GetWorkflowExecutionInfo().GetExecution().GetRunId()
		return next != runID
	})
	return next
}

func TestAWorkflowHearsOfTheResultAndTheDecision(t *testing.T) {
	t.Parallel()
	p := newProduct(t, rouse.Host{Store: newStore(t)})
	p.Worker.RegisterWorkflow(conversation)
	p.Run()
	spec := ask("ann")
	spec.ID = task.NewID()
	require.ErrorContains(t, p.converse(spec).Get(p.ctx, nil), "set it first")

	p.open("ann", "a")
	run := p.converse(spec)
	second := p.awaitRunAfter(run.GetID(), run.GetRunID())
	p.open("ann", "b")
	p.finish(spec.ID)
	p.awaitRunAfter(run.GetID(), second)
	must(p.Accept(p.ctx, spec.ID))(t)
	var heard []task.Standing
	require.NoError(t, run.Get(p.ctx, &heard))
	require.Equal(t, []task.Standing{task.Waiting, task.Applied}, heard)

	require.ErrorContains(t, p.converse(spec).Get(p.ctx, nil), "another task has this ID")
}

func TestAWorkflowDispatchesWithNoStore(t *testing.T) {
	t.Parallel()
	p := newProduct(t, rouse.Host{})
	p.Worker.RegisterWorkflow(conversation)
	p.Run()
	close(p.release)
	var heard []task.Standing
	require.NoError(t, p.converse(task.Spec{Call: &task.Call{Function: "held"}}).Get(p.ctx, &heard))
	require.Equal(t, []task.Standing{task.Fits}, heard)
}

// careless starts a task as a child with default options, and ends when it is told to.
func careless(ctx workflow.Context, queue string, spec task.Spec) error {
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{WorkflowID: rouse.WorkflowID(spec.ID), TaskQueue: queue}), workflows.Name, task.Task{Spec: spec})
	err := child.GetChildWorkflowExecution().Get(ctx, nil)
	workflow.GetSignalChannel(ctx, "end").Receive(ctx, nil)
	return err
}

func TestAWorkflowThatIsCutOffEndsInANotice(t *testing.T) {
	t.Parallel()
	parents := newProduct(t, rouse.Host{})
	parents.Worker.RegisterWorkflow(careless)
	parents.Run()
	// Each way starts a task, and returns what cuts it off.
	ways := map[string]func(p *product, spec task.Spec) (cutOff func()){
		"its parent ends": func(p *product, spec task.Spec) func() {
			parent := must(p.Temporal.ExecuteWorkflow(p.ctx, client.StartWorkflowOptions{TaskQueue: parents.Queue}, careless, p.Queue, spec))(t)
			return func() {
				require.NoError(t, p.Temporal.SignalWorkflow(p.ctx, parent.GetID(), "", "end", nil))
				require.NoError(t, parent.Get(p.ctx, nil))
				p.awaitEnd(rouse.WorkflowID(spec.ID))
			}
		},
		"its execution times out": timingOut(client.StartWorkflowOptions{WorkflowExecutionTimeout: 3 * time.Second}),
		"its run times out":       timingOut(client.StartWorkflowOptions{WorkflowRunTimeout: 3 * time.Second}),
	}
	// All cases share one wait for the workers' next look.
	var checks []func()
	for _, host := range []func() rouse.Host{func() rouse.Host { return rouse.Host{} }, func() rouse.Host { return rouse.Host{Store: newStore(t)} }} {
		for _, workerRuns := range []bool{false, true} {
			p := newProduct(t, host())
			if workerRuns {
				p.Run()
			}
			var cutOffs []func()
			for name, start := range ways {
				spec := task.Spec{ID: task.NewID(), Call: &task.Call{Function: "held"}}
				cutOffs = append(cutOffs, start(p, spec))
				checks = append(checks, func() {
					rig.Eventually(t, "the notice after "+name, func() bool { return len(p.Notices(spec.ID)) > 0 })
					require.Equal(t, task.ByTerminate, p.Notices(spec.ID)[0].Task.Interrupted, name)
				})
			}
			for _, cutOff := range cutOffs {
				cutOff()
			}
			if !workerRuns {
				// A host that gave no connection looks only once it has run a task.
				p.Run().Send(task.Spec{Call: &task.Call{Function: "none"}})
			}
		}
	}
	for _, check := range checks {
		check()
	}
}

func timingOut(options client.StartWorkflowOptions) func(*product, task.Spec) func() {
	return func(p *product, spec task.Spec) func() {
		options.TaskQueue = p.Queue
		run := must(p.Temporal.ExecuteWorkflow(p.ctx, options, workflows.Name, task.Task{Spec: spec}))(p.t)
		return func() { require.Error(p.t, run.Get(p.ctx, nil)) }
	}
}

func (p *product) awaitEnd(workflowID string) {
	// Recovery may have begun another run by now, which ends well.
	_ = p.Temporal.GetWorkflow(p.ctx, workflowID, "").Get(p.ctx, nil)
}
