package workflows

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// news notes something for the next notice.
func (r *run) news(kind task.NoticeKind) {
	r.task.Untold = r.task.Untold.Or(kind)
	r.unrecorded = true
}

// newsDue lets other news wait for a report, so that one notice closes the
// task. Nothing waits for a wake, which may take minutes to be answered.
func (r *run) newsDue() bool { return r.task.Untold != "" && r.stopReport == nil }

// tell issues a notice. It returns once the sends have begun.
func (r *run) tell(ctx workflow.Context) {
	index := len(r.task.Notices)
	issued := task.Issued{ID: fmt.Sprintf("%s-%s-%d", r.task.ID, r.task.Untold, index+1), Kind: r.task.Untold}
	r.task.Notices = append(slices.Clip(r.task.Notices), issued)
	r.task.Untold = ""
	r.record(ctx)
	r.send(ctx, index)
}

// send starts a notice on each channel that does not have it yet.
func (r *run) send(ctx workflow.Context, index int) {
	var audience activities.Audience
	if r.task.Notices[index].Sends == nil {
		var sends []task.Send
		audience = r.audience(ctx)
		for _, channel := range audience.Channels {
			sends = append(sends, task.Send{Channel: channel, State: task.SendPending})
		}
		r.setSends(index, sends)
	}
	t, quick := r.task, audience.KeepsReceipts && r.nothingFollows()
	for _, send := range t.Notices[index].Sends {
		if send.State == task.SendPending {
			r.spawn(ctx, func(ctx workflow.Context) { r.deliver(ctx, t, index, send.Channel, quick) })
		}
	}
}

// nothingFollows reports whether a notice may go out from inside the workflow
// task. That would hold up any other step, and tells of a verdict before the
// history has it, which is safe only if no apply rests on that verdict.
func (r *run) nothingFollows() bool {
	return r.task.Verdict != nil && r.task.Delivery.Apply == "" && !r.wakeDue() && !r.reportDue()
}

func (r *run) audience(ctx workflow.Context) (audience activities.Audience) {
	if local(ctx, activities.Channels, r.task).Get(ctx, &audience) == nil {
		return audience
	}
	for channelsStep.start(ctx, "", r.task).Get(ctx, &audience) != nil {
		// Even a final error is no reason to tell nobody.
		_ = workflow.Sleep(ctx, time.Hour)
	}
	return audience
}

// deliver brings one notice to one channel, after the notices before it.
func (r *run) deliver(ctx workflow.Context, t task.Task, index int, channel string, quick bool) {
	await(ctx, func() bool { return !r.anyEarlier(index, channel, task.SendPending) })
	issued := t.Notices[index]
	delivery := activities.Delivery{
		Channel: channel, ID: issued.ID, Kind: issued.Kind, Task: t,
		HasTail: issued.Kind != task.NoticeResult && r.anyEarlier(index, channel, task.SendDelivered),
	}
	err := firstTry(ctx, delivery, quick)
	// The first try stands alone so that its failure shows while the retries go on.
	if delay, again := retryDelay(err); again {
		r.setSend(ctx, index, task.Send{Channel: channel, State: task.SendPending, Error: cause(err)})
		_ = workflow.Sleep(ctx, delay)
		err = retryNotifyStep.start(ctx, channel, delivery).Get(ctx, nil)
	}
	if err != nil {
		r.setSend(ctx, index, task.Send{Channel: channel, State: task.SendFailed, Error: cause(err)})
		return
	}
	r.setSend(ctx, index, task.Send{Channel: channel, State: task.SendDelivered})
}

func firstTry(ctx workflow.Context, delivery activities.Delivery, quick bool) error {
	if delivery.Channel == task.Inbox {
		return labelledLocal(ctx, delivery.Task.Headline(), activities.Notify, delivery).Get(ctx, nil)
	}
	if quick {
		var state task.SendState
		brief := delivery
		brief.Brief = true
		if err := labelledLocal(ctx, brief.Channel, activities.Notify, brief).Get(ctx, &state); err != nil || state == task.SendDelivered {
			return err
		}
	}
	return firstNotifyStep.start(ctx, delivery.Channel, delivery).Get(ctx, nil)
}

func retryDelay(err error) (delay time.Duration, again bool) {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return max(failure.NextRetryDelay(), time.Second), !failure.NonRetryable()
	}
	return 0, err != nil
}

func (r *run) anyEarlier(index int, channel string, state task.SendState) bool {
	return slices.ContainsFunc(r.task.Notices[:index], func(issued task.Issued) bool {
		return slices.ContainsFunc(issued.Sends, func(send task.Send) bool { return send.Channel == channel && send.State == state })
	})
}

func (r *run) setSend(ctx workflow.Context, index int, send task.Send) {
	if send.State != task.SendDelivered {
		count(ctx, activities.MetricNotices, map[string]string{"channel": send.Channel, "state": string(send.State)})
	}
	sends := slices.Clone(r.task.Notices[index].Sends)
	sends[slices.IndexFunc(sends, func(old task.Send) bool { return old.Channel == send.Channel })] = send
	r.setSends(index, sends)
	// A record for the inbox alone would stand between the job's end and the other channels.
	othersToGo := slices.ContainsFunc(sends, func(other task.Send) bool { return other.State == task.SendPending })
	r.unrecorded = r.unrecorded || send.Channel != task.Inbox || send.State != task.SendDelivered || !othersToGo
}

func (r *run) setSends(index int, sends []task.Send) {
	r.task.Notices = slices.Clone(r.task.Notices)
	r.task.Notices[index].Sends = sends
}
