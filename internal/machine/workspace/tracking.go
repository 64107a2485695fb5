package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

func (s *Source) tracked() map[task.ID]*job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.jobs)
}

func (s *Source) trackedJob(id task.ID) *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.jobs[id]
}

// load returns the task as it is tracked, or else as it is stored.
func (s *Source) load(id task.ID) (*job, error) {
	if j := s.trackedJob(id); j != nil {
		return j, nil
	}
	if err := id.Validate(); err != nil {
		return nil, err
	}
	first, later, err := s.store.read(id)
	if err != nil {
		return nil, fmt.Errorf("cannot read the baseline: %w", err)
	}
	j := newJob()
	j.baseline, j.journal = first, s.store.journal(id)
	for _, p := range later {
		j.replay(p)
	}
	return j, nil
}

// keep starts tracking, and trades outputs with the other jobs that are running.
func (s *Source) keep(id task.ID, j *job) {
	defer j.save()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs[id] = j
	for _, other := range s.jobs {
		if other != j && len(j.Output)+len(other.Output) > 0 && j.running() && other.running() {
			j.runsBeside(other)
			other.runsBeside(j)
			other.save()
		}
	}
}

func (s *Source) release(ctx context.Context, id task.ID) {
	j, now := s.trackedJob(id), time.Now()
	if j == nil {
		return
	}
	j.mu.Lock()
	sealed := j.sealed()
	j.mu.Unlock()
	if !sealed && len(j.trackers) > 0 && !slices.ContainsFunc(j.trackers, func(tr *tracker) bool { return !tr.upToDate(ctx) }) {
		j.seenUpTo(now)
	}
	s.detach(j)
	j.save()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.jobs, id)
}

func (s *Source) detach(j *job) {
	for _, tr := range j.trackers {
		tr.tree.trackers.Delete(tr)
		s.pool.put(tr.tree)
	}
	j.trackers = nil
}

func (s *Source) compare(ctx context.Context, scope Scope, mustScan bool) (envelope.Reading, error) {
	r, err := s.report(ctx, scope, mustScan)
	if err != nil {
		return envelope.Reading{}, err
	}
	return r.reading(), nil
}

// report compares the files with the task's baseline, and records what that shows of its run.
func (s *Source) report(ctx context.Context, scope Scope, mustScan bool) (*report, error) {
	fill := func(tr *tracker, r *report) error {
		tr.attach()
		err := tr.compare(ctx, r)
		if err == nil {
			s.narrow(tr, r)
		}
		return err
	}
	r, err := s.inEachTree(ctx, scope, mustScan, fill)
	for err == nil && r.awaited.await(scope.patience) {
		r, err = s.inEachTree(ctx, Scope{Task: scope.Task}, mustScan, fill)
	}
	if err == nil {
		err = r.compareTargets()
	}
	if err != nil {
		return nil, err
	}
	r.findGone()
	r.markAdded()
	if len(r.unreadable) == 0 {
		r.job.seenUpTo(r.asked)
	}
	r.job.keepWritten(r)
	r.job.save()
	return r, nil
}

// inEachTree calls fill under the lock of each of a task's trees, once that is up to date.
func (s *Source) inEachTree(ctx context.Context, scope Scope, mustScan bool, fill func(*tracker, *report) error) (*report, error) {
	id := scope.Task
	j, err := s.load(id)
	if err != nil {
		return nil, err
	}
	if s.trackedJob(id) == nil {
		defer s.detach(j)
	}
	r, err := j.newReport()
	if err != nil {
		return nil, fmt.Errorf("cannot read the baseline: %w", err)
	}
	// A look from before the job's end would miss its last writes.
	if !r.ended.IsZero() && scope.Since.After(r.ended) && scope.Since.Before(r.asked) {
		r.asked = scope.Since
	}
	for _, p := range j.Parts[len(j.trackers):] {
		j.trackers = append(j.trackers, &tracker{job: j, tree: s.pool.get(s.ctx, p.place, j.env())})
	}
	for i, tr := range j.trackers {
		err := tr.synced(ctx, r.asked, mustScan, func() error {
			// Loading under the tree's lock keeps a whole inbox from holding all its baselines at once.
			if err := tr.load(s.store, id, j.Parts[i]); err != nil {
				return fmt.Errorf("cannot read the baseline: %w", err)
			}
			return fill(tr, r)
		})
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}
