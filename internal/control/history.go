package control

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

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// errUnreadable says that a workflow's input is not a task, or needs the host's converter.
var errUnreadable = errors.New("the workflow's input cannot be read")

// LastRecord finds out from a run's history how far its task got, without
// running the workflow's code. It serves where there is no store, and that code
// fails or has changed. Each step's input holds the task as it then stood.
func (c *Tasks) LastRecord(ctx context.Context, workflowID, runID string) (task.Task, error) {
	r := historyReader{
		host: c.host, scheduled: map[int64]*history.ActivityTaskScheduledEventAttributes{},
		run: converter.WorkflowSerializationContext{Namespace: cmp.Or(c.host.Namespace, client.DefaultNamespace), WorkflowID: workflowID},
	}
	for events := c.temporal.GetWorkflowHistory(ctx, workflowID, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		if err != nil {
			return r.task, err
		}
		if started := event.GetWorkflowExecutionStartedEventAttributes(); started != nil && !r.decode(r.run, started.GetInput(), &r.task) {
			return r.task, fmt.Errorf("%w: set Host.DataConverter and Host.Namespace if the connection has a converter of its own", errUnreadable)
		}
		r.read(ctx, event)
	}
	return r.task, nil
}

type historyReader struct {
	host      engine.Host
	run       converter.WorkflowSerializationContext
	scheduled map[int64]*history.ActivityTaskScheduledEventAttributes
	task      task.Task
}

// decode tells the converter whose payloads they are, as the SDK did when it encoded them.
func (r *historyReader) decode(of converter.SerializationContext, payloads *common.Payloads, value any) bool {
	return converter.WithDataConverterSerializationContext(r.host.DataConverter, of).FromPayloads(payloads, value) == nil
}

func (r *historyReader) contextOf(step *history.ActivityTaskScheduledEventAttributes) converter.SerializationContext {
	return converter.ActivitySerializationContext{
		Namespace: r.run.Namespace, WorkflowID: r.run.WorkflowID, WorkflowType: workflows.Name,
		ActivityType: step.GetActivityType().GetName(), TaskQueue: step.GetTaskQueue().GetName(),
	}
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
			r.callEnded(ctx, event, task.Failed, activities.Returned{Failure: failed.GetFailure().GetMessage()})
		}
	case enums.EVENT_TYPE_START_CHILD_WORKFLOW_EXECUTION_INITIATED:
		r.task.State = task.Running
	case enums.EVENT_TYPE_CHILD_WORKFLOW_EXECUTION_COMPLETED:
		child := event.GetChildWorkflowExecutionCompletedEventAttributes()
		of := converter.WorkflowSerializationContext{Namespace: r.run.Namespace, WorkflowID: child.GetWorkflowExecution().GetWorkflowId()}
		r.callReturned(ctx, event, of, child.GetResult())
	case enums.EVENT_TYPE_CHILD_WORKFLOW_EXECUTION_FAILED:
		r.callEnded(ctx, event, task.Failed, activities.Returned{Failure: event.GetChildWorkflowExecutionFailedEventAttributes().GetFailure().GetMessage()})
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_CANCEL_REQUESTED:
		r.requested(workflows.SignalCancel)
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED:
		r.requested(workflows.Signal(event.GetWorkflowExecutionSignaledEventAttributes().GetSignalName()))
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED:
		r.requested(workflows.Signal(event.GetWorkflowExecutionUpdateAcceptedEventAttributes().GetAcceptedRequest().GetInput().GetName()))
	default:
	}
}

func (r *historyReader) isJob(step *history.ActivityTaskScheduledEventAttributes) bool {
	return r.task.Call != nil && r.task.Call.Activity == step.GetActivityType().GetName()
}

func (r *historyReader) stepBegan(step *history.ActivityTaskScheduledEventAttributes) {
	of := r.contextOf(step)
	var then task.Task
	var delivery activities.Delivery
	switch step.GetActivityType().GetName() {
	case activities.AwaitTurn, activities.Place, activities.Call, activities.Apply, activities.Wake, activities.Report:
		r.decode(of, step.GetInput(), &then)
	case activities.Execute, activities.Stop:
		// A runner gets no envelope, and a sealed command that is no part of the record.
		if r.decode(of, step.GetInput(), &then) && then.Placement != nil {
			then.Envelope, then.Placement.Sealed = r.task.Envelope, nil
		}
	case activities.Notify:
		r.decode(of, step.GetInput(), &delivery)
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
	of := r.contextOf(step)
	var executed activities.Executed
	var woken activities.Woken
	var delivery activities.Delivery
	var admitted task.Task
	switch name := step.GetActivityType().GetName(); {
	case name == activities.Snapshot && r.decode(of, result, &admitted):
		r.task = admitted
	case name == activities.Call && r.decode(of, result, &executed):
		executed.CopyTo(&r.task)
	case name == activities.Wake && r.task.Outcome != nil && r.decode(of, result, &woken):
		r.task.Wake = &woken.Wake
	case name == activities.Notify && r.decode(of, step.GetInput(), &delivery):
		for _, notice := range r.task.Notices {
			if i := slices.IndexFunc(notice.Sends, func(send task.Send) bool { return send.Channel == delivery.Channel }); i >= 0 && notice.ID == delivery.ID {
				notice.Sends[i] = task.Send{Channel: delivery.Channel, State: task.SendDelivered}
			}
		}
	case r.isJob(step):
		r.callReturned(ctx, event, of, result)
	}
}

func (r *historyReader) callReturned(ctx context.Context, event *history.HistoryEvent, of converter.SerializationContext, result *common.Payloads) {
	var returned activities.Returned
	returned.NotJSON = !r.decode(of, result, &returned.Value)
	r.callEnded(ctx, event, task.Succeeded, returned)
}

func (r *historyReader) callEnded(ctx context.Context, event *history.HistoryEvent, kind task.OutcomeKind, returned activities.Returned) {
	if r.task.Outcome == nil {
		returned.Outcome = task.Outcome{Kind: kind, EndedAt: event.GetEventTime().AsTime()}
		returned.Summary(ctx, r.host, r.task).CopyTo(&r.task)
	}
}

// requested keeps the two decisions that must never be undone.
func (r *historyReader) requested(request workflows.Signal) {
	switch {
	case request == workflows.SignalCancel:
		r.task.Interrupted = cmp.Or(r.task.Interrupted, task.ByCancel)
	case request == workflows.SignalDismiss && r.task.AwaitsDecision():
		r.task.Apply = new(r.task.Apply.Dismissed())
	}
}
