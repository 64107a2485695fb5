package workspace

import (
	"context"
	"fmt"
	"slices"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// ChangedBetween reports whether a file that counts for a task was different
// when a later task was dispatched, with the same environment and on the same branch.
// A result is discarded on its word, so it answers no for a file that may be the same.
func (s *Source) ChangedBetween(ctx context.Context, scope Scope, later task.ID) (bool, error) {
	reading, err := s.within(ctx, scope.Task, func(ctx context.Context) (envelope.Reading, error) {
		changed, err := s.changedBetween(ctx, scope, later)
		return envelope.Holds(changed), err
	})
	return err == nil && reading.Digest == envelope.Holds(true).Digest, err
}

func (s *Source) changedBetween(ctx context.Context, scope Scope, laterID task.ID) (bool, error) {
	later, err := s.load(laterID)
	if err != nil {
		return false, err
	}
	older, err := s.load(scope.Task)
	if err != nil || older.Setting == "" || older.Setting != later.Setting {
		return false, err
	}
	// A baseline may lack another task's output, whether or not git tracks it by now.
	isIn := func(j *job, path string) bool { return j.counts(path) && !j.isOutput(path, false) }
	r, err := s.inEachTree(ctx, scope, false, func(tr *tracker, r *report) error {
		i := slices.IndexFunc(later.Parts, func(p part) bool { return p.place == tr.tree.place })
		if i < 0 || later.Format != tr.job.Format || later.Doubt != "" || tr.job.Doubt != "" {
			return nil
		}
		theirs := &tracker{job: later, tree: tr.tree}
		if err := theirs.load(s.store, laterID, later.Parts[i]); err != nil {
			return fmt.Errorf("cannot read the baseline of task %s: %w", laterID, err)
		}
		for _, path := range tr.base.diff(theirs.base) {
			if abs := tr.tree.abs(path); isIn(tr.job, abs) && isIn(later, abs) {
				r.compare(abs, tr.base.get(path), theirs.base.get(path))
			}
		}
		return tr.leaveOut(ctx, r)
	})
	if err != nil {
		return false, err
	}
	for _, c := range r.changes {
		if c.code != envelope.FileTooLarge {
			return true, nil
		}
	}
	return false, nil
}
