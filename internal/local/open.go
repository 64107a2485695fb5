package local

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// Resume implements parts.Keeper. It watches the workspace of each running task again.
func (m *Machine) Resume(ctx context.Context, host parts.Host) error {
	m.mu.Lock()
	m.queue = host.Queue
	m.mu.Unlock()
	if m.isShared() {
		return nil
	}
	open, err := host.Store.List(ctx, task.Filter{Open: true})
	if errors.Is(err, engine.ErrNoStore) {
		return nil
	}
	for _, t := range open {
		watched := slices.ContainsFunc(t.Envelope, func(f envelope.Facet) bool { return f.Kind == envelope.Workspace })
		if m.track(t) && watched && t.Outcome == nil {
			if job, err := m.load(t); err == nil {
				m.workspace.Resume(job.scope())
			}
		}
	}
	return err
}

// Recorded implements parts.Keeper.
func (m *Machine) Recorded(t task.Task) {
	m.track(t)
	if t.Outcome != nil {
		m.slots.reconsider()
		supervisor.Dismiss(m.Dir(t.ID))
	}
	if t.State == task.Done && !t.AwaitsDecision() {
		m.retireIn(retirePause, t.ID)
	}
}

// track keeps a copy of each open task of this machine's own queue. It reports
// false for any other task, whose last record may be made on another replica.
func (m *Machine) track(t task.Task) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if (t.Queue != "" && t.Queue != m.queue) || m.open[t.ID].Revision > t.Revision {
		return false
	}
	wasAny := len(m.open) > 0
	if m.open[t.ID] = t; t.State == task.Done {
		delete(m.open, t.ID)
	}
	if isAny := len(m.open) > 0; isAny != wasAny {
		m.Hooks.AnyOpen(isAny)
	}
	return true
}

// OpenTask returns the last record of a task that is not done.
func (m *Machine) OpenTask(id task.ID) (task.Task, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t, ok := m.open[id]
	return t, ok
}

// OpenTasks returns the tasks that are not done, oldest first.
func (m *Machine) OpenTasks() []task.Task {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Values(m.open), func(a, b task.Task) int { return a.CreatedAt.Compare(b.CreatedAt) })
}
