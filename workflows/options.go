package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/task"
)

const (
	// TaskTimeout bounds how long a killed worker's workflow task stays lost.
	TaskTimeout = 3 * time.Second
	// stepHeartbeat does the same for a step that was under way.
	stepHeartbeat = 4 * time.Second
	// jobHeartbeat is longer, since a thousand jobs may beat at once. A host
	// that knows of a restart sends SignalReattach and need not wait for it.
	jobHeartbeat = 20 * time.Second
	// functionHeartbeat is how soon a function whose worker died counts as lost. A shorter one would make
	// a thousand functions beat more often than a namespace can afford.
	functionHeartbeat = 45 * time.Second
	// reportHeartbeat leaves slack on a busy machine, since the SDK beats at 80%
	// of the time-out and each missed beat costs a model call.
	reportHeartbeat = 10 * time.Second
	// forever stands in where Temporal demands a time-out and none is wanted.
	forever = 10 * 365 * 24 * time.Hour

	// NoticeRetryPeriod is how long a dead channel is tried.
	NoticeRetryPeriod = 72 * time.Hour
	wakeRetryPeriod   = 24 * time.Hour
	wakeAttempts      = 15
	// applyAttempts is only a last resort. The step itself gives up on a target that stays away.
	applyAttempts  = 1000
	reportAttempts = 3
)

// PriorityOf gives a task's workflow its owner's fairness key, which its steps and its job inherit.
func PriorityOf(t task.Task) temporal.Priority {
	if t.Owner == "" {
		return temporal.Priority{}
	}
	return temporal.Priority{FairnessKey: t.Owner.Digest()}
}

// local runs a step inside the workflow task, which saves a round trip to the
// server. It suits only steps that are quick and harmless to repeat.
func local(ctx workflow.Context, name string, args ...any) workflow.Future {
	return labelledLocal(ctx, "", 0, name, args...)
}

// labelledLocal also takes the time that the step may need beyond a quick one's.
func labelledLocal(ctx workflow.Context, summary string, longer time.Duration, name string, args ...any) workflow.Future {
	return workflow.ExecuteLocalActivity(workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		Summary:             Markdown(summary),
		StartToCloseTimeout: gate.NoticeBudget + time.Second + longer,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 1},
	}), name, args...)
}

// untilDone runs a step that is usually quick, and that nothing can go on without.
// If it fails as a local activity, the server tries it for as long as it takes.
func untilDone(ctx workflow.Context, name string, result any, args ...any) {
	err := local(ctx, name, args...).Get(ctx, result)
	for err != nil && ctx.Err() == nil {
		if err = patientStep(name).start(ctx, "", args...).Get(ctx, result); err != nil {
			// Even a final error is no reason to tell nobody.
			_ = workflow.Sleep(ctx, time.Hour)
		}
	}
}

// step says how an ordinary activity is tried. The server does the retrying, so
// a long outage adds nothing to the history.
type step struct {
	name string
	// attempts is 0 for no limit but period.
	attempts   int32
	period     time.Duration
	maxBackoff time.Duration
	heartbeat  time.Duration
	// awaitsCancel is set for a step whose answer is needed even after a cancel.
	awaitsCancel bool
	// queue is another worker's, and patience how long it may go unpolled.
	queue    string
	patience task.Duration
}

var (
	snapshotStep    = step{name: activities.Snapshot, attempts: 10, period: forever, maxBackoff: 10 * time.Second, heartbeat: stepHeartbeat}
	scheduleStep    = step{name: activities.AwaitTurn, period: forever, maxBackoff: 5 * time.Second, heartbeat: jobHeartbeat}
	placeStep       = step{name: activities.Place, attempts: 10, period: forever, maxBackoff: 5 * time.Second, heartbeat: stepHeartbeat}
	withdrawStep    = step{name: activities.Withdraw, attempts: 10, period: forever, maxBackoff: 10 * time.Second, heartbeat: stepHeartbeat}
	summarizeStep   = step{name: activities.Summarize, attempts: 3, period: forever, maxBackoff: 5 * time.Second, heartbeat: stepHeartbeat}
	executeStep     = step{name: activities.Execute, period: forever, maxBackoff: 5 * time.Second, heartbeat: jobHeartbeat}
	stopStep        = step{name: activities.Stop, period: 10 * time.Minute, maxBackoff: 10 * time.Second, heartbeat: stepHeartbeat}
	applyStep       = step{name: activities.Apply, attempts: applyAttempts, period: forever, maxBackoff: 10 * time.Second, heartbeat: stepHeartbeat, awaitsCancel: true}
	wakeStep        = step{name: activities.Wake, attempts: wakeAttempts, period: wakeRetryPeriod, maxBackoff: 30 * time.Second, heartbeat: stepHeartbeat}
	reportStep      = step{name: activities.Report, attempts: reportAttempts, period: forever, maxBackoff: 30 * time.Second, heartbeat: reportHeartbeat}
	firstNotifyStep = step{name: activities.Notify, attempts: 1, period: forever, heartbeat: stepHeartbeat}
	retryNotifyStep = step{name: activities.Notify, period: NoticeRetryPeriod, maxBackoff: time.Minute, heartbeat: stepHeartbeat}
)

// patientStep is tried for as long as it takes.
func patientStep(name string) step {
	return step{name: name, period: forever, maxBackoff: 5 * time.Second, heartbeat: stepHeartbeat}
}

// start schedules the step. summary labels it in the Web UI.
func (s step) start(ctx workflow.Context, summary string, args ...any) workflow.Future {
	options := workflow.ActivityOptions{
		Summary:                Markdown(summary),
		ScheduleToCloseTimeout: s.period,
		TaskQueue:              s.queue,
		ScheduleToStartTimeout: s.patience.Std(),
		HeartbeatTimeout:       s.heartbeat,
		WaitForCancellation:    s.awaitsCancel,
		RetryPolicy:            &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: s.maxBackoff, MaximumAttempts: s.attempts},
	}
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), s.name, args...)
}

// cause gives a step's failure in words, without Temporal's wrapping.
func cause(err error) string {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return failure.Message()
	}
	if temporal.IsTimeoutError(err) || errors.Is(err, workflow.ErrDeadlineExceeded) {
		return "the worker stopped answering"
	}
	return err.Error()
}
