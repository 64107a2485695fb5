package workflows

import (
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/task"
)

// request is a signal or an update that has arrived. It stays in the queue until its effect has been recorded.
type request struct {
	name       Signal
	id         string
	acceptance Acceptance
	turn       TurnEnd
	answer     *Handled
}

type requests struct {
	queue []*request
	// signals has a channel for each of signalOrder.
	signals []workflow.ReceiveChannel
	// signalled counts the signals so far, to give each an ID.
	signalled int
	// sawCancel is set once Temporal's own cancellation has been queued.
	sawCancel bool
}

func (e *execution) listen(ctx workflow.Context) error {
	for _, name := range signalOrder {
		e.requests.signals = append(e.requests.signals, workflow.GetSignalChannel(ctx, string(name)))
	}
	for _, name := range []Signal{SignalCancel, SignalAccept, SignalDismiss, SignalRedeliver, SignalRecheck} {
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

// hasLateRequest lets the handlers of updates finish, since an answer is lost if the
// workflow ends first. It reports whether another request has come meanwhile.
func (e *execution) hasLateRequest(ctx workflow.Context) bool {
	_ = workflow.Await(ctx, func() bool { return workflow.AllHandlersFinished(ctx) || e.hasRequest() })
	return e.hasRequest()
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
		add(request{name: SignalCancel})
	}
	for i, name := range signalOrder {
		for {
			asked := request{name: name}
			var payload any
			switch name {
			case SignalAccept:
				payload = &asked.acceptance
			case SignalTurnEnded:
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
var aboutAResult = []Signal{SignalAccept, SignalDismiss, SignalRedeliver, SignalRecheck}

// handleRequests takes them one at a time, so that each sees the effect of the one before.
func (r *run) handleRequests(ctx workflow.Context) error {
	for r.receive(); len(r.requests.queue) > 0; r.receive() {
		asked := r.requests.queue[0]
		changed, err := r.handleAndRecord(ctx, *asked)
		if err != nil {
			// The request stays in the queue, for the next run.
			return err
		}
		asked.answer, r.requests.queue = &Handled{Changed: changed, Task: r.task}, r.requests.queue[1:]
	}
	return nil
}

func (r *run) handleAndRecord(ctx workflow.Context, asked request) (changed bool, err error) {
	switch {
	case asked.id == r.task.LastRequest:
		// This request was recorded by a workflow task that Temporal then lost.
		return true, nil
	case r.handle(ctx, asked):
		r.edit().LastRequest, r.stepsDue = asked.id, true
		if r.task.State == task.Done {
			r.edit().State = task.Delivering
		}
		if err := r.mustRecord(ctx); err != nil {
			return false, err
		}
		r.rememberDecision(ctx)
		return true, nil
	case r.hasStore && !r.task.Settled() && slices.Contains(aboutAResult, asked.name):
		// The store may have a result that this run lacks, from a workflow task that was lost. A record finds that out.
		r.edit()
		return false, r.mustRecord(ctx)
	}
	return false, nil
}

// handle reports whether the request has changed the task.
func (r *run) handle(ctx workflow.Context, asked request) bool {
	switch asked.name {
	case SignalCancel:
		return r.cancel()
	case SignalAccept:
		return r.accept(asked.acceptance)
	case SignalDismiss:
		return r.dismiss()
	case SignalRecheck:
		return r.dropIfOvertaken(ctx)
	case SignalRedeliver:
		return r.redeliver(ctx)
	case SignalAcknowledge:
		return r.acknowledge()
	case SignalTurnEnded:
		return r.turnEnded(ctx, asked.turn)
	case SignalSlot:
		r.hasSlot = true
		return false
	default:
		r.reattach = true
		return false
	}
}

func (r *run) cancel() bool {
	if r.task.Interrupted != "" || (!r.task.Cancellable() && !r.task.AwaitsDecision()) {
		return false
	}
	r.edit().Interrupted = task.ByCancel
	r.refitHeldApply()
	for _, stop := range []workflow.CancelFunc{r.stopApply, r.stopWake, r.stopReport} {
		if stop != nil {
			stop()
		}
	}
	return true
}
