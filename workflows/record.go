package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
)

// record stores the task, if it has changed. A store that fails must not hold
// back a notice, so the next record makes up for this one.
func (r *run) record(ctx workflow.Context) {
	r.recordWith(ctx, func(recording activities.Recording, recorded *activities.Recorded) error {
		return local(ctx, activities.Record, recording).Get(ctx, recorded)
	})
}

// mustRecord waits until the store has the task, for a step that rests on that.
func (r *run) mustRecord(ctx workflow.Context) {
	r.changed = r.changed || r.behind
	r.recordWith(ctx, func(recording activities.Recording, recorded *activities.Recorded) error {
		untilDone(ctx, activities.Record, recorded, recording)
		return nil
	})
}

func (r *run) recordWith(ctx workflow.Context, store func(activities.Recording, *activities.Recorded) error) {
	if !r.changed {
		return
	}
	r.changed, r.task.Run, r.task.FirstRun = false, r.id, cmp.Or(r.task.FirstRun, r.id)
	recording := activities.Recording{
		Task:         r.task,
		FirstVerdict: r.task.Verdict != nil && r.recorded.Verdict == nil,
		NewNotice:    len(r.task.Notices) > len(r.recorded.Notices),
		MovesInbox:   r.task.MovesInbox(r.recorded),
		TakesBack:    r.task.DeadTurns > r.recorded.DeadTurns,
	}
	workflow.SetCurrentDetails(ctx, firstRunLink(workflow.GetInfo(ctx), r.task)+details(r.task))
	var recorded activities.Recorded
	err := store(recording, &recorded)
	switch r.behind = err != nil; {
	case r.behind:
		workflow.GetLogger(ctx).Warn("the task was not recorded", "task", r.task.ID, "error", err)
	case recorded.Outdated:
		r.outdated = true
		abandoned(ctx)
	default:
		r.task.Revision++
		r.recorded, r.acknowledged = recording.Task, r.acknowledged || recorded.SessionHas
		r.index(ctx)
	}
}

// abandoned never returns. The coroutine ends with the workflow.
func abandoned(ctx workflow.Context) {
	forGood, _ := workflow.NewDisconnectedContext(ctx)
	_ = workflow.Await(forGood, func() bool { return false })
}
