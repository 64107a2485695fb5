// Package workflows holds the order of a task's steps, with their timers and retries.
package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// Name is the workflow's registered name.
const Name = activities.Prefix + "Task"

// steps takes a task as far as it can go by itself. Each step does nothing if
// the record shows that it is not due. That is why an accept, a redelivery and
// a recovery need no path of their own: they change the record, and come here again.
func (r *run) steps(ctx workflow.Context) {
	r.snapshot(ctx)
	r.execute(ctx)
	r.classify(ctx, r.rehash(ctx))
	r.notify(ctx)
	r.apply(ctx)
	r.startWake(ctx)
	r.startReport(ctx)
	r.notify(ctx)
	r.signalAsker(ctx)
}

// Task runs a task from wherever its record stands, until nothing more will happen without a person.
func Task(root workflow.Context, t task.Task) (task.Task, error) {
	t = identified(root, t)
	if begunByRelease(root, t) {
		return task.Task{}, handOver(root, t)
	}
	// A cancelled workflow still owes its notice, so no step runs on the root context.
	ctx, _ := workflow.NewDisconnectedContext(root)
	e := &execution{root: root}
	r := &run{execution: e, task: t}
	if err := workflow.SetQueryHandler(ctx, QueryTask, func() (task.Task, error) { return r.task, nil }); err != nil {
		return t, err
	}
	if err := e.listen(ctx); err != nil {
		return t, err
	}
	for {
		running, abandon := workflow.WithCancel(ctx)
		workflow.Go(running, r.toTheEnd)
		_ = workflow.Await(ctx, func() bool { return r.done || r.outdated })
		if r.done {
			// An update's answer is lost if the workflow ends before its handler does.
			_ = workflow.Await(ctx, func() bool { return workflow.AllHandlersFinished(ctx) || r.hasRequest() })
			if !r.hasRequest() {
				return r.task, nil
			}
		}
		abandon()
		r = &run{execution: e, task: r.task}
	}
}

// execution is what lasts for as long as Temporal's run of the workflow.
type execution struct {
	// root is cancelled when Temporal cancels the workflow.
	root     workflow.Context
	requests requests
	// admitted is set once the task is known, and hasStore if the host has a store.
	admitted, hasStore bool
	// indexed is set if the host wants search attributes.
	indexed bool
	// queueing is set once the job has found its queue busy.
	queueing task.Duration
	// callStarted is set once a job that is a call has begun, and remembered once a Decision has.
	callStarted, remembered bool
}

// run is one go at a task, from one record. If the store turns out to have a
// later one, the run is abandoned, and a new one goes on from that.
//
// Coroutines share task, and local activities read it from other goroutines,
// so its parts are replaced, never changed in place.
type run struct {
	*execution
	task task.Task
	// id is that of Temporal's run. It is empty until the record has been loaded.
	id string
	// recorded is the task as of its last record. changed is set while a record
	// is due, and behind if the last one failed.
	recorded        task.Task
	changed, behind bool
	// stepsDue is set when something has happened that may make a step due.
	stepsDue bool
	// background counts the sends, wakes and reports that are under way.
	background int
	// stopWake, stopReport and stopApply are set while those steps run.
	stopWake, stopReport, stopApply workflow.CancelFunc
	// reattach and acknowledged are set by the requests of those names.
	reattach, acknowledged bool
	// failedTurn is set from the death of a turn that had the result until a retry is planned.
	failedTurn *activities.TurnEnd
	// done or outdated says how the run ended.
	done, outdated bool
}

func (r *run) toTheEnd(ctx workflow.Context) {
	for r.stepsDue = true; r.stepsDue; {
		r.stepsDue = false
		r.steps(ctx)
		r.await(ctx, func() bool { return r.stepsDue || (r.background == 0 && !r.hasRequest()) })
		if !r.stepsDue {
			r.changed = r.changed || r.task.State != task.Done
			r.task.State = task.Done
			r.mustRecord(ctx)
			r.stepsDue = r.hasRequest()
		}
	}
	r.done = true
}

// await blocks the steps until a condition holds. Meanwhile it handles requests, and records what changes.
func (r *run) await(ctx workflow.Context, condition func() bool) {
	for {
		r.handleRequests(ctx)
		if condition() {
			return
		}
		if r.changed {
			r.record(ctx)
		} else {
			_ = workflow.Await(ctx, func() bool { return condition() || r.changed || r.hasRequest() })
		}
	}
}

// inBackground runs a step beside the others, so that a slow one delays none of them.
func (r *run) inBackground(ctx workflow.Context, step func(workflow.Context)) {
	r.background++
	workflow.Go(ctx, func(ctx workflow.Context) {
		step(ctx)
		r.background--
	})
}
