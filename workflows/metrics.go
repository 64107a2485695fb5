package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/task"
)

// The metrics, which go to the handler of the host's Temporal client. None is
// labelled with anything that a user or a job chose, but a channel's name.
const (
	MetricOutcomes    = "rouse_outcomes"     // counter, by outcome
	MetricVerdicts    = "rouse_verdicts"     // counter of first verdicts, by class
	MetricNotices     = "rouse_notices"      // counter, by channel and state
	MetricNoticeDelay = "rouse_notice_delay" // timer from a job's end to its result's delivery, by channel
	MetricWakeDelay   = "rouse_wake_delay"   // timer from a job's end to its wake's sending
)

func count(ctx workflow.Context, name string, tags map[string]string) {
	workflow.GetMetricsHandler(ctx).WithTags(tags).Counter(name).Inc(1)
}

func (r *run) timeSinceEnd(ctx workflow.Context, name string, tags map[string]string) {
	if ended := r.task.Outcome.EndedAt; !ended.IsZero() {
		workflow.GetMetricsHandler(ctx).WithTags(tags).Timer(name).Record(max(time.Duration(0), workflow.Now(ctx).Sub(ended)))
	}
}

// measure reports what has become known since the last call.
func (r *run) measure(ctx workflow.Context) {
	was, now := r.measured, r.task
	r.measured = now
	if was.Verdict == nil && now.Verdict != nil {
		count(ctx, MetricOutcomes, map[string]string{"outcome": string(now.Outcome.Kind)})
		count(ctx, MetricVerdicts, map[string]string{"class": string(now.Verdict.Class)})
	}
	if was.Wake != nil && was.Wake.State == task.WakePending && (now.Wake.State == task.WakeSent || now.Wake.State == task.WakeAcknowledged) {
		r.timeSinceEnd(ctx, MetricWakeDelay, nil)
	}
}
