package local

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

const (
	tidyEvery = time.Hour
	// abandonedAfter is far longer than any dispatch takes.
	abandonedAfter = time.Hour
	spaceCheck     = 5 * time.Second
)

// KeepUp implements parts.Keeper. It retires tasks, and deletes the files that no record leads to.
func (m *Machine) KeepUp(ctx context.Context, host parts.Host) {
	files, space := time.After(0), time.Tick(spaceCheck)
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case id := <-m.due:
			err = m.retireAsPlanned(id)
		case <-files:
			err = m.tidy(ctx, host, time.Now().Add(-host.Retention()))
			files = time.After(max(time.Second, min(tidyEvery, host.Retention())))
		case <-space:
			if open := m.OpenTasks(); slices.ContainsFunc(open, func(t task.Task) bool { return t.Outcome != nil }) {
				m.home.MakeRoom()
			} else if len(open) > 0 {
				m.home.KeepReserve()
			}
		}
		if err != nil && ctx.Err() == nil {
			host.Logger.Warn("tidying failed", "error", err)
		}
	}
}

func (m *Machine) tidy(ctx context.Context, host parts.Host, cutoff time.Time) error {
	staged, _ := os.ReadDir(m.home.Path(home.Incoming))
	for _, entry := range staged {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(m.home.Path(home.Incoming, entry.Name()))
		}
	}
	entries, err := os.ReadDir(m.home.Path(m.folder))
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && ctx.Err() == nil {
			err = errors.Join(err, m.tidyTask(ctx, host, task.ID(entry.Name()), info.ModTime(), cutoff))
		}
	}
	return err
}

func (m *Machine) tidyTask(ctx context.Context, host parts.Host, id task.ID, changed, cutoff time.Time) error {
	dir, old := m.Dir(id), changed.Before(cutoff)
	if _, open := m.OpenTask(id); open || (!old && !dir.Has(home.CallerFile)) {
		return nil
	}
	switch t, err := host.Store.Get(ctx, id); {
	case errors.Is(err, task.ErrNotFound):
		// The store may be an older copy, or Temporal may have been down when it was filled again.
		if dir.Has(home.LaunchClaim) && dir.Has(home.CallerFile) {
			if restored, err := m.Hooks.Restore(ctx, id); restored || err != nil {
				return err
			}
		}
		// It is a job that ran here for a fleet, a dispatch that a crash cut short, or a task of a host with no store.
		if time.Since(changed) < abandonedAfter || supervisor.Watched(dir) {
			return nil
		}
	case err != nil || t.State != task.Done || t.AwaitsDecision():
		return err
	default:
		// A result that was pushed may be read only on a phone, and so stay unread here for good. Its record and its tail stay.
		old = old && t.Unread && t.Pushed() && !t.KeepsLog
	}
	if old {
		return m.Forget(id)
	}
	if dir.Has(home.CallerFile) {
		m.retireIn(0, id)
	}
	return nil
}
