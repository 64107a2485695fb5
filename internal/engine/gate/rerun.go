package gate

import (
	"context"
	"iter"
	"slices"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// BaselineComparer is a source of the workspace that can compare the baselines of two
// tasks. With one, and a store, a check's result on newer files overtakes a stale run of it.
type BaselineComparer interface {
	// ChangedBetween reports whether a file that counts for q.Task was different when the later task was dispatched.
	// It answers no unless both had the same input and environment, and ran on the same branch.
	ChangedBetween(ctx context.Context, q parts.Query, later task.ID) (bool, error)
}

// A rerun is looked for among a session's newest tasks, a page at a time. One
// that is not found leaves the older run advisory.
const (
	rerunPageSize = 5
	maxRerunPages = 20
	// A dispatch looks less far, since its caller is waiting.
	maxPagesAtDispatch = 2
	maxNamedAtDispatch = 3
)

// withRerun adds to a changed workspace that a later run of the same check has
// given a result on newer files. It never fails, since the reading is right without it.
func withRerun(ctx context.Context, h engine.Host, source parts.Source, q parts.Query, reading envelope.Reading) envelope.Reading {
	comparer, compares := source.(BaselineComparer)
	if !compares || len(reading.Differences) == 0 || !q.Task.IsSessionCheck() {
		return reading
	}
	for other := range newestOfSession(ctx, h, q.Task, maxRerunPages) {
		if other.ID == q.Task.ID {
			break
		}
		if gaveResult(other) && isRerun(ctx, comparer, q, other) {
			reading.Differences = slices.Insert(reading.Differences, 0, envelope.Difference{Code: envelope.Rerun, Subject: string(other.ID)})
			break
		}
	}
	return reading
}

// WouldOvertake lists the tasks that a new check overtakes once it gives a result,
// less those whose result the session already has.
func WouldOvertake(ctx context.Context, h engine.Host, t task.Task) []task.ID {
	comparer, compares := h.Sources[envelope.Workspace].(BaselineComparer)
	if !compares || !t.IsSessionCheck() {
		return nil
	}
	var stale []task.ID
	for older := range newestOfSession(ctx, h, t, maxPagesAtDispatch) {
		overtaken := older.Verdict != nil && older.Verdict.Class == envelope.Discard
		if !older.SessionHas && !overtaken && len(stale) < maxNamedAtDispatch && isRerun(ctx, comparer, parts.Query{Task: older}, t) {
			stale = append(stale, older.ID)
		}
	}
	return stale
}

// gaveResult is false for a job that is still running, or was stopped before it could pass or fail.
func gaveResult(t task.Task) bool {
	return t.Outcome != nil && (t.Outcome.Kind == task.Succeeded || t.Outcome.Kind == task.Failed)
}

// isRerun reports whether a later task runs the check of q.Task on newer files.
func isRerun(ctx context.Context, comparer BaselineComparer, q parts.Query, later task.Task) bool {
	if !later.CreatedAt.After(q.Task.CreatedAt) || !later.IsRerunOf(q.Task.Spec) {
		return false
	}
	changed, err := comparer.ChangedBetween(ctx, q, later.ID)
	return changed && err == nil
}

// newestOfSession yields the tasks of a task's session, newest first.
func newestOfSession(ctx context.Context, h engine.Host, t task.Task, pages int) iter.Seq[task.Task] {
	return func(yield func(task.Task) bool) {
		filter := task.Filter{Session: t.Session, Owner: t.Owner, Limit: rerunPageSize}
		for range pages {
			page, _ := h.Store.List(ctx, filter)
			for _, other := range page {
				if filter.Before = other.ID; !yield(other) {
					return
				}
			}
			if len(page) < rerunPageSize {
				return
			}
		}
	}
}
