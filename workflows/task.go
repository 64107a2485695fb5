// Package workflows holds the order of a task's steps, with their timers and retries.
package workflows

import (
	"errors"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// Name is the workflow's registered name.
const Name = activities.Prefix + "Task"

// steps takes a task as far as it can go by itself. Each step does nothing if
// the record shows that it is not due. That is why an accept, a redelivery and
// a recovery need no path of their own: they change the record, and come here again.
func (r *run) steps(ctx workflow.Context) error {
	for _, step := range []func(workflow.Context) error{
		r.execute,
		r.judge,
		r.notify,
		r.apply,
		r.startWake,
		r.startReport,
		r.notify,
		r.signalAsker,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// A failure of the job, a channel or the store is no error here: it is noted in the task, or tried again.
// These two are the only errors that a step returns, and each ends the run.
var (
	errOutdated = errors.New("the store has a later record of the task")
	errExpired  = errors.New("the task has expired from the store")
)

// Task runs a task from wherever its record stands, until nothing more will happen without a person.
func Task(root workflow.Context, t task.Task) (task.Task, error) {
	t = identified(root, t)
	if begunByVersion01(root, t) {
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
		if err := r.toTheEnd(running); !errors.Is(err, errOutdated) && !e.hasLateRequest(ctx) {
			return r.task, nil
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
	// hasSlot is set by SignalSlot.
	hasSlot bool
	// callStarted is set once a job that is a call has begun, and remembered once a Decision has.
	callStarted, remembered bool
}

// run is one go at a task, from one record. If the store turns out to have a
// later one, the run is abandoned, and a new one goes on from that.
type run struct {
	*execution
	// id is that of Temporal's run.
	id string
	// task is changed through edit. Coroutines share it, and local activities read it
	// from other goroutines, so its parts are replaced, never changed in place.
	task    task.Task
	records records
	// stepsDue is set when something has happened that may make a step due.
	stepsDue bool
	// background counts the sends, wakes and reports that are under way.
	background int
	// stopWake, stopReport and stopApply are set while those steps run.
	stopWake, stopReport, stopApply workflow.CancelFunc
	// reattach and acknowledged are set by the requests of those names.
	reattach, acknowledged bool
	// deadTurn is set from the death of a turn that had the result until a retry is planned.
	deadTurn *TurnEnd
}

// toTheEnd loads the task, and repeats the steps for as long as a request or a step in the background makes one due.
func (r *run) toTheEnd(ctx workflow.Context) error {
	if err := r.load(ctx); err != nil {
		return err
	}
	for {
		r.stepsDue = false
		if err := r.steps(ctx); err != nil {
			return err
		}
		if err := r.await(ctx, func() bool { return r.stepsDue || (r.background == 0 && !r.hasRequest()) }); err != nil {
			return err
		}
		if r.stepsDue {
			continue
		}
		if r.task.State != task.Done {
			r.edit().State = task.Done
		}
		if err := r.mustRecord(ctx); err != nil || !r.hasRequest() {
			return err
		}
	}
}

// await blocks the steps until a condition holds. Meanwhile it handles requests, and records what changes.
func (r *run) await(ctx workflow.Context, condition func() bool) error {
	for {
		if err := r.handleRequests(ctx); err != nil || condition() {
			return err
		}
		if !r.records.canGoOn() {
			_ = workflow.Await(ctx, func() bool { return condition() || r.records.canGoOn() || r.hasRequest() })
		} else if err := r.record(ctx); err != nil {
			return err
		}
	}
}

// inBackground runs a step beside the others, so that a slow one delays none of them. It may edit the task, which await then records.
func (r *run) inBackground(ctx workflow.Context, step func(workflow.Context)) {
	r.background++
	workflow.Go(ctx, func(ctx workflow.Context) {
		step(ctx)
		r.background--
	})
}
