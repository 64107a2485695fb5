package workflows

import (
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// QueryTask answers with the task as it stands.
const QueryTask = "task"

// Signal names a way to steer a task. Each is also an update, which answers with a Handled.
type Signal = activities.Request

// The signals. Package activities says what each does.
const (
	SignalCancel      = activities.Cancel
	SignalAccept      = activities.Accept
	SignalDismiss     = activities.Dismiss
	SignalRedeliver   = activities.Redeliver
	SignalAcknowledge = activities.Acknowledge
	SignalReattach    = activities.Reattach
)

// Acceptance is the payload of an accept: what the person was shown.
type Acceptance = envelope.Acceptance

// Handled is the answer to an update.
type Handled struct {
	// Changed is false if the request found nothing to do.
	Changed bool      `json:"changed"`
	Task    task.Task `json:"task"`
}

// request is a signal or an update that has arrived. It stays in the queue until its effect has been recorded.
type request struct {
	name       Signal
	id         string
	acceptance Acceptance
	turn       activities.TurnEnd
	answer     *Handled
}

type requests struct {
	queue []*request
	// signals has a channel for each of activities.Requests.
	signals []workflow.ReceiveChannel
	// signalled counts the signals so far, to give each an ID.
	signalled int
	// sawCancel is set once Temporal's own cancellation has been queued.
	sawCancel bool
}

func (e *execution) listen(ctx workflow.Context) error {
	for _, name := range activities.Requests {
		e.requests.signals = append(e.requests.signals, workflow.GetSignalChannel(ctx, string(name)))
	}
	for _, name := range []Signal{activities.Cancel, activities.Accept, activities.Dismiss, activities.Redeliver, activities.Recheck} {
		err := workflow.SetUpdateHandler(ctx, string(name), func(ctx workflow.Context, acceptance Acceptance) (Handled, error) {
			asked := &request{name: name, id: workflow.GetCurrentUpdateInfo(ctx).ID, acceptance: acceptance}
			e.requests.queue = append(e.requests.queue, asked)
			// The task's workflow answers even when it is being cancelled.
			ctx, _ = workflow.NewDisconnectedContext(ctx)
			_ = workflow.Await(ctx, func() bool { return asked.answer != nil })
			return *asked.answer, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *execution) hasRequest() bool {
	return len(e.requests.queue) > 0 || (e.root.Err() != nil && !e.requests.sawCancel) ||
		slices.ContainsFunc(e.requests.signals, func(signal workflow.ReceiveChannel) bool { return signal.Len() > 0 })
}

// receive moves what has arrived into the queue.
func (e *execution) receive() {
	q := &e.requests
	add := func(asked request) {
		q.signalled++
		asked.id = fmt.Sprint(workflow.GetInfo(e.root).OriginalRunID, "/", q.signalled)
		q.queue = append(q.queue, &asked)
	}
	if e.root.Err() != nil && !q.sawCancel {
		q.sawCancel = true
		add(request{name: activities.Cancel})
	}
	for i, name := range activities.Requests {
		for {
			asked := request{name: name}
			var payload any
			switch name {
			case activities.Accept:
				payload = &asked.acceptance
			case activities.TurnEnded:
				payload = &asked.turn
			default:
			}
			if !q.signals[i].ReceiveAsync(payload) {
				break
			}
			add(asked)
		}
	}
}

// dropRequests answers, with no effect, all requests but those to keep.
func (r *run) dropRequests(keep ...Signal) {
	r.receive()
	r.requests.queue = slices.DeleteFunc(r.requests.queue, func(asked *request) bool {
		if !slices.Contains(keep, asked.name) {
			asked.answer = &Handled{Task: r.task}
		}
		return asked.answer != nil
	})
}

// aboutAResult lists the requests that have no effect until the task has settled.
var aboutAResult = []Signal{activities.Accept, activities.Dismiss, activities.Redeliver, activities.Recheck}

// handleRequests takes them one at a time, so that each sees the effect of the one before.
func (r *run) handleRequests(ctx workflow.Context) {
	for r.receive(); len(r.requests.queue) > 0; r.receive() {
		asked := r.requests.queue[0]
		// A workflow task that was lost may have recorded this very request.
		changed := asked.id == r.task.LastRequest
		if !changed && r.handle(ctx, *asked) {
			changed, r.changed, r.stepsDue, r.task.LastRequest = true, true, true, asked.id
			if r.task.State == task.Done {
				r.task.State = task.Delivering
			}
			r.mustRecord(ctx)
			r.rememberDecision(ctx)
		}
		if !changed && r.hasStore && !r.task.Settled() && slices.Contains(aboutAResult, asked.name) {
			// The asker may have seen a result that a lost workflow task stored. If
			// so, this record finds the run outdated, and the next run gets the request.
			r.changed = true
			r.mustRecord(ctx)
		}
		asked.answer, r.requests.queue = &Handled{Changed: changed, Task: r.task}, r.requests.queue[1:]
	}
}

// handle reports whether the request has changed the task.
func (r *run) handle(ctx workflow.Context, asked request) bool {
	switch asked.name {
	case activities.Cancel:
		return r.cancel()
	case activities.Accept:
		return r.accept(asked.acceptance)
	case activities.Dismiss:
		return r.dismiss()
	case activities.Recheck:
		return r.dropIfOvertaken(ctx)
	case activities.Redeliver:
		return r.redeliver(ctx)
	case activities.Acknowledge:
		return r.acknowledge()
	case activities.TurnEnded:
		return r.turnEnded(ctx, asked.turn)
	default:
		r.reattach = true
		return false
	}
}

func (r *run) cancel() bool {
	if r.task.Interrupted != "" || (!r.task.Cancellable() && !r.task.AwaitsDecision()) {
		return false
	}
	r.task.Interrupted = task.ByCancel
	r.refitHeldApply()
	for _, stop := range []workflow.CancelFunc{r.stopApply, r.stopWake, r.stopReport} {
		if stop != nil {
			stop()
		}
	}
	return true
}
