// Package workflows holds the order of a task's steps, with their timers and retries.
package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// Name is the workflow's registered name.
const Name = activities.Prefix + "Task"

// run is one execution of the workflow. Coroutines share task, and local
// activities read it from other goroutines, so its parts are replaced, never
// changed in place.
type run struct {
	task task.Task
	// judged is set once a record has had a verdict.
	judged bool
	// root is cancelled when Temporal cancels the workflow. No step runs on it.
	root    workflow.Context
	signals signals
	// firstRevision is the revision that the run started from.
	firstRevision int
	// resume is set once a run that was reset has to give way to a new one.
	resume *task.Task
	// unrecorded is set while task has changes that the recorder has not seen.
	unrecorded bool
	// background counts the coroutines that the workflow must outlast.
	background int
	// stopWake and stopReport are set while those steps run.
	stopWake, stopReport workflow.CancelFunc
	acknowledged         bool
}

// Task runs a task from wherever its record stands to done. It skips the steps
// already recorded, so accept, redeliver and recovery all start it again.
func Task(root workflow.Context, t task.Task) (task.Task, error) {
	// A cancelled workflow still owes its notice.
	ctx, _ := workflow.NewDisconnectedContext(root)
	r := &run{task: t, judged: t.Verdict != nil, firstRevision: t.Revision, root: root, signals: listen(ctx)}
	if err := workflow.SetQueryHandler(ctx, QueryTask, func() (task.Task, error) { return r.task, nil }); err != nil {
		return t, err
	}
	r.task.Workflow = workflow.GetInfo(ctx).WorkflowExecution.ID
	finished := false
	workflow.Go(ctx, func(ctx workflow.Context) {
		r.proceed(ctx)
		finished = true
	})
	await(ctx, func() bool { return finished || r.resume != nil })
	if r.resume != nil {
		// A new run also sheds the old signals, which a reset delivers again.
		r.noteCancel()
		r.resume.Interrupted = cmp.Or(r.resume.Interrupted, r.task.Interrupted)
		return task.Task{}, workflow.NewContinueAsNewError(ctx, Name, *r.resume)
	}
	return r.task, nil
}

func (r *run) proceed(ctx workflow.Context) {
	for i := range r.task.Notices {
		r.send(ctx, i)
	}
	if r.task.Outcome == nil {
		r.snapshot(ctx)
	}
	if r.task.Outcome == nil {
		r.execute(ctx)
	}
	r.task.State = task.Delivering
	if r.task.Verdict == nil {
		r.announce(ctx)
	}
	for r.advance(ctx) {
	}
}

// advance takes the next step after the first notice, and reports whether there may be more.
func (r *run) advance(ctx workflow.Context) bool {
	r.noteCancel()
	switch t := r.task; {
	case t.Applying():
		r.apply(ctx)
	case t.AwaitsDecision() && t.Interrupted != "":
		r.task.Apply = new(r.heldOrDropped(*t.Apply))
		r.unrecorded = true
	case r.wakeDue():
		r.startWake(ctx)
	case r.reportDue():
		r.startReport(ctx)
	case r.newsDue():
		r.tell(ctx)
	case r.signals.waiting():
		r.task.State = task.Delivering
		r.steer(ctx)
	case r.background == 0 && t.State != task.Done:
		r.task.State = task.Done
		r.record(ctx)
	case r.unrecorded:
		r.record(ctx)
	case r.background == 0:
		return false
	default:
		await(ctx, func() bool { return r.background == 0 || r.unrecorded || r.signals.waiting() || r.cancelDue() })
	}
	return true
}

// spawn runs a step beside the others, so that a slow one delays none of them.
func (r *run) spawn(ctx workflow.Context, step func(workflow.Context)) {
	r.background++
	workflow.Go(ctx, func(ctx workflow.Context) {
		step(ctx)
		r.background--
	})
}

// revisionsPerEvent leaves room for all the records of one workflow task.
const revisionsPerEvent = 8

// record publishes the task. A recorder that fails must not hold back the
// notice; the next record, or the host's recovery, makes up for it.
func (r *run) record(ctx workflow.Context) {
	info := workflow.GetInfo(ctx)
	// Only the step may act on Reset: its answer is in the history, and the run's ID is not.
	lineage := activities.Lineage{Revision: r.task.Revision, Reset: isReset(info), FirstVerdict: !r.judged && r.task.Verdict != nil}
	// A workflow task that a signal overtakes runs again, after its records were
	// made. The history is longer by then, so the second try's records win.
	r.task.Revision = max(r.task.Revision+1, r.firstRevision+revisionsPerEvent*info.GetCurrentHistoryLength())
	r.unrecorded = false
	workflow.SetCurrentDetails(ctx, details(r.task))
	if lineage.FirstVerdict {
		r.judged = true
		r.countVerdict(ctx)
	}
	var correction activities.Correction
	switch err := local(ctx, activities.Record, r.task, lineage).Get(ctx, &correction); {
	case err != nil:
		workflow.GetLogger(ctx).Warn("the task was not recorded", "task", r.task.ID, "error", err)
	case correction.Resume != nil:
		r.resume = correction.Resume
		await(ctx, func() bool { return false })
	case correction.Told != nil:
		r.task.Verdict, r.task.Apply = correction.Told.Verdict, correction.Told.Apply
		r.task.Revision = max(r.task.Revision, correction.Told.Revision)
		r.record(ctx)
	}
}

// await blocks until done, or until ctx is cancelled.
func await(ctx workflow.Context, done func() bool) { _ = workflow.Await(ctx, done) }
