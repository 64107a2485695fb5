package activities

import (
	"context"
	"slices"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// BaselineComparer is a source of the workspace that can compare the baselines
// of two tasks. With one, and a store, a rerun on newer files overtakes a stale run.
type BaselineComparer interface {
	// ChangedBetween reports whether a file that counts for q.Task was different when the later task was dispatched.
	ChangedBetween(ctx context.Context, q Query, later task.ID) (bool, error)
}

// A rerun is looked for among a session's newest tasks, a page at a time. One
// that is not found leaves the older run advisory.
const (
	rerunPageSize = 5
	maxRerunPages = 20
)

// withRerun adds to a changed workspace that a later run of the same command has
// newer files. It never fails, since the reading is right without it.
func (h Host) withRerun(ctx context.Context, source Source, q Query, reading envelope.Reading) envelope.Reading {
	comparer, compares := source.(BaselineComparer)
	if !compares || h.Store == nil || len(reading.Differences) == 0 || q.Task.Delivery.Apply != "" {
		return reading
	}
	if rerun := h.newestRerun(ctx, q.Task); rerun != "" {
		if changed, err := comparer.ChangedBetween(ctx, q, rerun); changed && err == nil {
			reading.Differences = slices.Insert(reading.Differences, 0, envelope.Difference{Code: envelope.Rerun, Subject: string(rerun)})
		}
	}
	return reading
}

// newestRerun returns the newest later task that runs the same command in the
// same directory and session, and has not been cancelled.
func (h Host) newestRerun(ctx context.Context, t task.Task) task.ID {
	if t.Session == "" || len(t.Argv) == 0 {
		return ""
	}
	filter := task.Filter{Session: t.Session, Owner: t.Owner, Limit: rerunPageSize}
	for range maxRerunPages {
		page, _ := h.Store.List(ctx, filter)
		for _, other := range page {
			if other.ID == t.ID {
				return ""
			}
			cancelled := other.Outcome != nil && other.Outcome.Kind == task.Cancelled
			if !cancelled && other.CreatedAt.After(t.CreatedAt) && other.IsRerunOf(t.Spec) {
				return other.ID
			}
			filter.Before = other.ID
		}
		if len(page) < rerunPageSize {
			break
		}
	}
	return ""
}
