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

func (s *Source) compare(ctx context.Context, id task.ID, mustScan bool) (envelope.Reading, error) {
	asked := time.Now()
	j, err := s.load(id)
	if err != nil {
		return envelope.Reading{}, err
	}
	if s.trackedJob(id) == nil {
		defer s.detach(j)
	}
	defer j.save()
	for _, p := range j.Parts[len(j.trackers):] {
		base, err := s.store.view(id, p)
		if err != nil {
			return envelope.Reading{}, fmt.Errorf("cannot read the baseline: %w", err)
		}
		j.trackers = append(j.trackers, &tracker{job: j, tree: s.pool.get(s.ctx, p.place, j.env()), base: base})
	}
	r := newReport(j.Root)
	for _, tr := range j.trackers {
		if err := tr.synced(ctx, asked, mustScan, func() error { tr.attach(); tr.compare(r); return nil }); err != nil {
			return envelope.Reading{}, err
		}
	}
	if len(r.unreadable) == 0 {
		j.seenUpTo(asked)
	}
	r.recall(slices.DeleteFunc(j.signs(), func(s sign) bool { return j.leavesOut(string(s.Path)) }))
	return r.reading(j.Digest), nil
}
