package daemon

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/task"
)

const (
	// retirePause keeps the deletion of an environment out of the way of the next notices.
	retirePause = 100 * time.Millisecond
	tidyEvery   = time.Hour
	// abandonedAfter is far longer than any dispatch takes.
	abandonedAfter = time.Hour
	spaceCheck     = 5 * time.Second
)

// tidy deletes the home's files that are no longer needed. The plugin expires the ledger's tasks.
func (d *Daemon) tidy(ctx context.Context) {
	files, space := time.NewTimer(0), time.NewTicker(spaceCheck)
	defer files.Stop()
	defer space.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case id := <-d.finished:
			err = d.retire(ctx, id)
		case <-files.C:
			err = d.tidyFiles(ctx, time.Now().Add(-d.retention()))
			files.Reset(max(time.Second, min(tidyEvery, d.retention())))
		case <-space.C:
			switch load := d.Load(); {
			case load.Delivering > 0:
				d.Home.MakeRoom()
			case load.Jobs > 0:
				d.Home.KeepReserve()
			}
		}
		if err != nil && ctx.Err() == nil {
			d.Logger.Warn("tidying failed", "error", err)
		}
	}
}

func (d *Daemon) retention() time.Duration { return d.configs.LastGood(d.configPath).Retention.Std() }

// retireSoon may be lost if the worker is killed. The next one's first tidyFiles makes up for that.
func (d *Daemon) retireSoon(id task.ID) {
	d.retiring.Store(id, nil)
	time.AfterFunc(retirePause, func() { d.finished <- id })
}

// retireNow ends the pause for a worker that is stopping, since the next one may not start for days.
func (d *Daemon) retireNow() {
	for id := range d.retiring.Range {
		if err := d.retire(context.Background(), id.(task.ID)); err != nil {
			d.Logger.Warn("a saved environment was not deleted", "task", id, "error", err)
		}
	}
}

// retire deletes the saved environment of a task that can run nothing more, unless it has started again.
func (d *Daemon) retire(ctx context.Context, id task.ID) error {
	unlock, err := d.dispatching.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	d.retiring.Delete(id)
	if _, open := d.open.get(id); open {
		return nil
	}
	if d.isBeingAnswered(ctx, id) {
		// If that turn dies, the next wake needs the caller's environment.
		time.AfterFunc(answerPoll, func() { d.retireSoon(id) })
		return nil
	}
	return d.machine.Retire(id)
}

func (d *Daemon) tidyFiles(ctx context.Context, cutoff time.Time) error {
	staged, _ := os.ReadDir(d.Home.Path(home.Incoming))
	for _, entry := range staged {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(d.Home.Path(home.Incoming, entry.Name()))
		}
	}
	entries, err := os.ReadDir(d.Home.Path(home.Tasks))
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && ctx.Err() == nil {
			err = errors.Join(err, d.tidyTask(ctx, d.Home.Task(task.ID(entry.Name())), info.ModTime(), cutoff))
		}
	}
	return errors.Join(err, d.sessions.Prune(cutoff, func() ([]task.SessionID, error) { return d.sessionsInUse(ctx) }))
}

func (d *Daemon) tidyTask(ctx context.Context, dir home.TaskDir, changed, cutoff time.Time) error {
	old := changed.Before(cutoff)
	if !old && !dir.Has(home.CallerFile) {
		return nil
	}
	switch t, err := d.ledger.Get(ctx, dir.ID()); {
	case errors.Is(err, task.ErrNotFound):
		// The ledger may be an older copy, or Temporal may have been down when it was filled again.
		if dir.Has(home.LaunchClaim) && dir.Has(home.CallerFile) {
			if restored, err := d.restore(ctx, dir.ID()); restored || err != nil {
				return err
			}
		}
		// It is a job that ran here for a fleet, or a dispatch that a crash cut short.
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
		return d.machine.Forget(dir.ID())
	}
	if !dir.Has(home.CallerFile) {
		return nil
	}
	return d.retire(ctx, dir.ID())
}

// sessionsInUse lists the sessions that may yet be woken, or be offered a result.
func (d *Daemon) sessionsInUse(ctx context.Context) ([]task.SessionID, error) {
	inbox, err := d.ledger.List(ctx, task.Filter{Inbox: true})
	var sessions []task.SessionID
	for _, t := range append(inbox, d.open.all()...) {
		if t.State != task.Done || t.AwaitsDecision() || !t.Pushed() {
			sessions = append(sessions, t.Session)
		}
	}
	return sessions, err
}
