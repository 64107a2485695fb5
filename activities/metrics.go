package activities

import (
	"context"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/task"
)

// The metrics, which go to the handler of the host's Temporal client. None is
// labelled with anything that a user or a job chose, but a channel's name.
// Steps do the counting, since a workflow task may run twice.
const (
	metricOutcomes    = "rouse_outcomes"     // counter, by outcome
	metricVerdicts    = "rouse_verdicts"     // counter of first verdicts, by class
	MetricNotices     = "rouse_notices"      // counter, by channel and state
	metricNoticeDelay = "rouse_notice_delay" // timer from a job's end to its result's delivery, by channel
	metricWakeDelay   = "rouse_wake_delay"   // timer from a job's end to its wake's sending
)

func measureDelivery(ctx context.Context, d Delivery) {
	activity.GetMetricsHandler(ctx).WithTags(map[string]string{"channel": d.Channel, "state": string(task.SendDelivered)}).Counter(MetricNotices).Inc(1)
	// A later result is one that somebody asked to have again.
	first := slices.IndexFunc(d.Task.Notices, func(n task.Issued) bool { return n.Kind == task.NoticeResult })
	if first >= 0 && d.Task.Notices[first].ID == d.ID {
		timeSinceEnd(ctx, d.Task, metricNoticeDelay, map[string]string{"channel": d.Channel})
	}
}

func countVerdict(ctx context.Context, t task.Task) {
	metrics := activity.GetMetricsHandler(ctx)
	metrics.WithTags(map[string]string{"outcome": string(t.Outcome.Kind)}).Counter(metricOutcomes).Inc(1)
	metrics.WithTags(map[string]string{"class": string(t.Verdict.Class)}).Counter(metricVerdicts).Inc(1)
}

func timeSinceEnd(ctx context.Context, t task.Task, name string, tags map[string]string) {
	if t.Outcome != nil && !t.Outcome.EndedAt.IsZero() {
		activity.GetMetricsHandler(ctx).WithTags(tags).Timer(name).Record(max(0, time.Since(t.Outcome.EndedAt)))
	}
}
