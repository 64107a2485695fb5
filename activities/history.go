package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
)

// ErrUnreadable says that a workflow's input is not a task, or needs the host's converter.
var ErrUnreadable = errors.New("the workflow's input cannot be read")

// LastRecord finds out from a run's history how far its task got, without
// running the workflow's code. It serves where there is no store, and that code
// fails or has changed. Each step's input holds the task as it then stood.
func LastRecord(ctx context.Context, h engine.Host, connection client.Client, workflowID, runID string) (task.Task, error) {
	r := historyReader{
		steps: &Steps{host: h}, converter: cmp.Or(h.DataConverter, converter.GetDefaultDataConverter()),
		scheduled: map[int64]*history.ActivityTaskScheduledEventAttributes{},
	}
	for events := connection.GetWorkflowHistory(ctx, workflowID, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		if err != nil {
			return r.task, err
		}
		if started := event.GetWorkflowExecutionStartedEventAttributes(); started != nil && !r.decode(started.GetInput(), &r.task) {
			return r.task, fmt.Errorf("%w: set Host.DataConverter if the connection has its own", ErrUnreadable)
		}
		r.read(ctx, event)
	}
	return r.task, nil
}

type historyReader struct {
	steps     *Steps
	converter converter.DataConverter
	scheduled map[int64]*history.ActivityTaskScheduledEventAttributes
	task      task.Task
}

func (r *historyReader) decode(payloads *common.Payloads, value any) bool {
	return r.converter.FromPayloads(payloads, value) == nil
}

func (r *historyReader) read(ctx context.Context, event *history.HistoryEvent) {
	switch event.GetEventType() {
	case enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED:
		step := event.GetActivityTaskScheduledEventAttributes()
		r.scheduled[event.GetEventId()] = step
		r.stepBegan(step)
	case enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED:
		completed := event.GetActivityTaskCompletedEventAttributes()
		r.stepEnded(ctx, event, r.scheduled[completed.GetScheduledEventId()], completed.GetResult())
	case enums.EVENT_TYPE_ACTIVITY_TASK_FAILED:
		if failed := event.GetActivityTaskFailedEventAttributes(); r.isJob(r.scheduled[failed.GetScheduledEventId()]) {
			r.callEnded(ctx, event, task.Failed, Returned{Failure: failed.GetFailure().GetMessage()})
		}
	case enums.EVENT_TYPE_START_CHILD_WORKFLOW_EXECUTION_INITIATED:
		r.task.State = task.Running
	case enums.EVENT_TYPE_CHILD_WORKFLOW_EXECUTION_COMPLETED:
		r.callReturned(ctx, event, event.GetChildWorkflowExecutionCompletedEventAttributes().GetResult())
	case enums.EVENT_TYPE_CHILD_WORKFLOW_EXECUTION_FAILED:
		r.callEnded(ctx, event, task.Failed, Returned{Failure: event.GetChildWorkflowExecutionFailedEventAttributes().GetFailure().GetMessage()})
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_CANCEL_REQUESTED:
		r.requested(Cancel)
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED:
		r.requested(Request(event.GetWorkflowExecutionSignaledEventAttributes().GetSignalName()))
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED:
		r.requested(Request(event.GetWorkflowExecutionUpdateAcceptedEventAttributes().GetAcceptedRequest().GetInput().GetName()))
	default:
	}
}

func (r *historyReader) isJob(step *history.ActivityTaskScheduledEventAttributes) bool {
	return r.task.Call != nil && r.task.Call.Activity == step.GetActivityType().GetName()
}

func (r *historyReader) stepBegan(step *history.ActivityTaskScheduledEventAttributes) {
	var then task.Task
	var delivery Delivery
	switch step.GetActivityType().GetName() {
	case AwaitTurn, Place, Call, Apply, Wake, Report:
		r.decode(step.GetInput(), &then)
	case Execute, Stop:
		// A runner gets no envelope, and a sealed command that is no part of the record.
		if r.decode(step.GetInput(), &then) && then.Placement != nil {
			then.Envelope, then.Placement.Sealed = r.task.Envelope, nil
		}
	case Notify:
		r.decode(step.GetInput(), &delivery)
		then = delivery.Task
	default:
		if r.isJob(step) {
			r.task.State = task.Running
		}
	}
	if then.ID != "" && (then.Revision > r.task.Revision || r.task.Revision == 0) {
		then.Interrupted = cmp.Or(then.Interrupted, r.task.Interrupted)
		r.task = then
	}
}

func (r *historyReader) stepEnded(ctx context.Context, event *history.HistoryEvent, step *history.ActivityTaskScheduledEventAttributes, result *common.Payloads) {
	var executed Executed
	var woken Woken
	var delivery Delivery
	var admitted task.Task
	switch name := step.GetActivityType().GetName(); {
	case name == Snapshot && r.decode(result, &admitted):
		r.task = admitted
	case name == Call && r.decode(result, &executed):
		executed.CopyTo(&r.task)
	case name == Wake && r.task.Outcome != nil && r.decode(result, &woken):
		r.task.Wake = &woken.Wake
	case name == Notify && r.decode(step.GetInput(), &delivery):
		for _, notice := range r.task.Notices {
			if i := slices.IndexFunc(notice.Sends, func(send task.Send) bool { return send.Channel == delivery.Channel }); i >= 0 && notice.ID == delivery.ID {
				notice.Sends[i] = task.Send{Channel: delivery.Channel, State: task.SendDelivered}
			}
		}
	case r.isJob(step):
		r.callReturned(ctx, event, result)
	}
}

func (r *historyReader) callReturned(ctx context.Context, event *history.HistoryEvent, result *common.Payloads) {
	var returned Returned
	returned.NotJSON = !r.decode(result, &returned.Value)
	r.callEnded(ctx, event, task.Succeeded, returned)
}

func (r *historyReader) callEnded(ctx context.Context, event *history.HistoryEvent, kind task.OutcomeKind, returned Returned) {
	if r.task.Outcome == nil {
		returned.Outcome = task.Outcome{Kind: kind, EndedAt: event.GetEventTime().AsTime()}
		executed, _ := r.steps.Summarize(ctx, r.task, returned)
		executed.CopyTo(&r.task)
	}
}

// requested keeps the two decisions that must never be undone.
func (r *historyReader) requested(request Request) {
	switch {
	case request == Cancel:
		r.task.Interrupted = cmp.Or(r.task.Interrupted, task.ByCancel)
	case request == Dismiss && r.task.AwaitsDecision():
		r.task.Apply = new(r.task.Apply.Dismissed())
	}
}
