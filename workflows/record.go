package workflows

import (
	"cmp"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// records is how far the store is behind a run's task. At most one record is on its way at a time.
type records struct {
	// last is the task as the store has it, and sent the one on its way there.
	last, sent task.Task
	// due is set from an edit until the task is sent.
	due bool
	// retry is set while the server tries a record that has failed once.
	retry workflow.Future
	// skipped is set if the last record failed in a run of release 0.2, which tried none again.
	skipped bool
}

// canGoOn reports whether record has something to do now.
func (s *records) canGoOn() bool {
	if s.retry != nil {
		return s.retry.IsReady()
	}
	return s.due
}

// edit returns the task to change, and makes a record due. Nothing may block between this call and the change.
func (r *run) edit() *task.Task {
	r.records.due = true
	return &r.task
}

// record stores the task, if it has been edited. A store that fails must not hold back
// a notice, so the record is then tried again in the background, and later ones follow it.
func (r *run) record(ctx workflow.Context) error {
	if !r.records.canGoOn() {
		return nil
	}
	if err := r.awaitRecord(ctx); err != nil {
		return err
	}
	return r.sendRecord(ctx, retriesRecords)
}

// mustRecord waits until the store has the task, for a step that rests on that.
func (r *run) mustRecord(ctx workflow.Context) error {
	if err := r.awaitRecord(ctx); err != nil {
		return err
	}
	r.records.due = r.records.due || r.records.skipped
	if err := r.sendRecord(ctx, func(workflow.Context) bool { return true }); err != nil {
		return err
	}
	return r.awaitRecord(ctx)
}

// sendRecord has the first try at a record that is due. If that fails, retries says whether the server goes on trying.
func (r *run) sendRecord(ctx workflow.Context, retries func(workflow.Context) bool) error {
	s := &r.records
	if !s.due {
		return nil
	}
	r.task.Run, r.task.FirstRun = r.id, cmp.Or(r.task.FirstRun, r.id)
	if r.task.Owner != "" && r.id != r.task.FirstRun && !slices.Contains(r.task.LaterRuns, r.id) {
		r.task.LaterRuns = append(slices.Clip(r.task.LaterRuns), r.id)
	}
	s.sent, s.due, s.skipped = r.task, false, false
	recording := activities.Recording{
		Task:         s.sent,
		FirstVerdict: s.sent.Verdict != nil && s.last.Verdict == nil,
		NewNotice:    len(s.sent.Notices) > len(s.last.Notices),
		MovesInbox:   s.sent.MovesInbox(s.last),
		TakesBack:    s.sent.DeadTurns > s.last.DeadTurns,
	}
	workflow.SetCurrentDetails(ctx, firstRunLink(workflow.GetInfo(ctx), s.sent)+details(s.sent))
	var recorded activities.Recorded
	err := local(ctx, activities.Record, recording).Get(ctx, &recorded)
	if err == nil {
		return r.takeRecorded(ctx, recorded)
	}
	workflow.GetLogger(ctx).Warn("the task is not yet recorded", "task", r.task.ID, "error", err)
	if s.skipped = !retries(ctx); !s.skipped {
		s.retry = patientStep(activities.Record).start(ctx, "", recording)
	}
	return nil
}

// awaitRecord waits for a record that the server is trying.
func (r *run) awaitRecord(ctx workflow.Context) error {
	if r.records.retry == nil {
		return nil
	}
	var recorded activities.Recorded
	err := r.records.retry.Get(ctx, &recorded)
	if r.records.retry = nil; err != nil {
		// Only an operator can end those tries. What the store has is then not known, so it is loaded again.
		return errOutdated
	}
	return r.takeRecorded(ctx, recorded)
}

func (r *run) takeRecorded(ctx workflow.Context, recorded activities.Recorded) error {
	if recorded.Outdated {
		return errOutdated
	}
	r.task.Revision++
	r.records.last, r.acknowledged = r.records.sent, r.acknowledged || recorded.SessionHas
	r.index(ctx)
	return nil
}
