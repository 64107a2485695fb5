package workflows

import (
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// news notes something for the next notice.
func (r *run) news(kind task.NoticeKind) {
	r.edit().Untold = r.task.Untold.Or(kind)
}

// notify issues a notice if there is news, and returns once its sends have begun.
// Other news waits for a report, so that one notice closes the task. Nothing
// waits for a wake, which may take minutes to be answered.
func (r *run) notify(ctx workflow.Context) error {
	reportFollows := r.task.Report != nil && r.task.Report.State == task.ReportPending
	if r.task.Untold == task.NoticeResult || (r.task.Untold != "" && !reportFollows) {
		return r.issue(ctx, "")
	}
	return nil
}

// announceEvent tells the human, and has the session woken, of a job that goes on.
func (r *run) announceEvent(ctx workflow.Context, event task.Event) error {
	if event.Resumed {
		// This takes back what the task says of a stall, and is worth no notice.
		event, _ = r.task.Event(task.NoticeStalled)
		event.Kind, event.Resumed = task.NoticeStalled, true
		r.keepEvent(event)
		r.edit().Stalled = false
		return r.record(ctx)
	}
	r.keepEvent(event)
	r.edit().Tail = event.Lines
	r.edit().Stalled = r.task.Stalled || event.Kind == task.NoticeStalled
	var wake task.WakeState
	if r.task.Delivery.Wake && !event.JobEnded {
		wake = task.WakePending
	}
	r.news(event.Kind)
	return r.issue(ctx, wake)
}

// keepEvent replaces an earlier event of the same kind.
func (r *run) keepEvent(event task.Event) {
	sameKind := func(e task.Event) bool { return e.Kind == event.Kind }
	r.edit().Events = append(slices.DeleteFunc(slices.Clone(r.task.Events), sameKind), event)
}

func (r *run) issue(ctx workflow.Context, wake task.WakeState) error {
	kind, index := r.task.Untold, len(r.task.Notices)
	r.edit().Notices = append(slices.Clip(r.task.Notices), task.Issued{ID: r.task.NextNoticeID(kind), Kind: kind, Wake: wake})
	r.edit().Untold = ""
	*r.edit() = r.task.WithAnnouncement()
	var sends []task.Send
	if labelledLocal(ctx, r.task.Headline(), 0, activities.Channels, r.task).Get(ctx, &sends) == nil {
		r.setSends(index, sends)
	}
	if err := r.record(ctx); err != nil {
		return err
	}
	r.send(ctx, index)
	return nil
}

// send starts a notice on each channel that does not have it yet.
func (r *run) send(ctx workflow.Context, index int) {
	t := r.task
	if t.Notices[index].Sends == nil {
		r.inBackground(ctx, func(ctx workflow.Context) {
			var sends []task.Send
			untilDone(ctx, activities.Channels, &sends, t)
			r.setSends(index, sends)
			r.send(ctx, index)
		})
	}
	for _, send := range t.Notices[index].Sends {
		if send.State == task.SendPending {
			r.inBackground(ctx, func(ctx workflow.Context) { r.deliver(ctx, t, index, send.Channel) })
		}
	}
}

// deliver brings one notice to one channel, after the notices before it.
func (r *run) deliver(ctx workflow.Context, t task.Task, index int, channel string) {
	if workflow.Await(ctx, func() bool { return !r.anyEarlier(index, channel, task.SendPending) }) != nil {
		return
	}
	issued := t.Notices[index]
	ownTail := issued.Kind == task.NoticeResult || t.Outcome == nil
	delivery := activities.Delivery{
		Channel: channel, ID: issued.ID, Kind: issued.Kind, Task: t,
		HasTail: !ownTail && r.anyEarlier(index, channel, task.SendDelivered),
	}
	// The first try stands alone so that its failure shows while Temporal's retries go on.
	err := firstSend(ctx, delivery)
	if delay, again := retryDelay(err); again {
		r.setSend(ctx, index, task.Send{Channel: channel, State: task.SendPending, Error: cause(err)})
		_ = workflow.Sleep(ctx, delay)
		err = retryNotifyStep.start(ctx, channel, delivery).Get(ctx, nil)
	}
	if _, again := retryDelay(err); again {
		// The time may have run out while the machine was off.
		err = firstNotifyStep.start(ctx, channel, delivery).Get(ctx, nil)
	}
	if err != nil {
		r.setSend(ctx, index, task.Send{Channel: channel, State: task.SendFailed, Error: cause(err)})
		return
	}
	r.setSend(ctx, index, task.Send{Channel: channel, State: task.SendDelivered})
}

// firstSend tries a notice from within the workflow task, if no other step would have to wait for that.
func firstSend(ctx workflow.Context, d activities.Delivery) error {
	if t := d.Task; t.TriesLocally && t.Outcome != nil && t.Apply == nil && t.Wake == nil && t.Report == nil {
		var ended bool
		if err := labelledLocal(ctx, d.Channel, 0, activities.NotifyBriefly, d).Get(ctx, &ended); err != nil || ended {
			return err
		}
	}
	return firstNotifyStep.start(ctx, d.Channel, d).Get(ctx, nil)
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
	if send.State != task.SendDelivered && ctx.Err() == nil {
		tags := map[string]string{"channel": send.Channel, "state": string(send.State)}
		workflow.GetMetricsHandler(ctx).WithTags(tags).Counter(activities.MetricNotices).Inc(1)
	}
	sends := slices.Clone(r.task.Notices[index].Sends)
	sends[slices.IndexFunc(sends, func(old task.Send) bool { return old.Channel == send.Channel })] = send
	r.setSends(index, sends)
}

func (r *run) setSends(index int, sends []task.Send) {
	r.changeNotice(index, func(notice *task.Issued) { notice.Sends = append([]task.Send{}, sends...) })
}

func (r *run) changeNotice(index int, change func(*task.Issued)) {
	r.edit().Notices = slices.Clone(r.task.Notices)
	change(&r.task.Notices[index])
}
