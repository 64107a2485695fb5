package daemon

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/supervisor"
	"github.com/rouse/rouse/task"
)

const (
	// retirePause gathers the tasks of a burst, and keeps out of their way.
	retirePause = 100 * time.Millisecond
	expireEvery = time.Hour
	expireBatch = 500
	// abandonedAfter is far longer than any dispatch takes.
	abandonedAfter = time.Hour
	homeCheckEvery = 5 * time.Second
)

// tidy deletes what is no longer needed, and stops a worker whose home has been deleted.
func (d *Daemon) tidy(ctx context.Context) {
	expiry, homeCheck := time.NewTimer(0), time.NewTicker(homeCheckEvery)
	defer expiry.Stop()
	defer homeCheck.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-d.records.finished:
			if sleep(ctx, retirePause) {
				err = d.retire(ctx)
			}
		case <-expiry.C:
			retention := d.configs.LastGood(d.configPath).Retention.Std()
			err = errors.Join(d.retire(ctx), d.expire(ctx, time.Now().Add(-retention)))
			expiry.Reset(max(time.Second, min(expireEvery, retention)))
		case <-homeCheck.C:
			if !d.Home.Exists() {
				d.stop()
			}
			switch load := d.Load(); {
			case load.Delivering > 0:
				d.Home.MakeRoom()
			case load.Jobs > 0:
				d.Home.KeepReserve()
			}
		}
		if err != nil {
			d.Logger.Warn("tidying failed", "error", err)
		}
	}
}

// retire deletes the saved environment of each task that can run nothing more.
func (d *Daemon) retire(ctx context.Context) error {
	ids, err := d.ledger.Unretired()
	return errors.Join(err, d.eachIdle(ctx, ids, func(id task.ID) error {
		if err := d.machine.Retire(id); err != nil {
			return err
		}
		return d.ledger.MarkRetired(id)
	}))
}

// expire deletes tasks and sessions that nobody has needed since cutoff.
func (d *Daemon) expire(ctx context.Context, cutoff time.Time) error {
	for more := true; more && ctx.Err() == nil; {
		ids, err := d.ledger.Expired(cutoff, expireBatch)
		err = errors.Join(err, d.eachIdle(ctx, ids, func(id task.ID) error {
			// The directory goes first: without its row, it would be kept for ever.
			if err := d.machine.Forget(id); err != nil {
				return err
			}
			return d.ledger.Delete(id)
		}))
		if err != nil {
			return err
		}
		more = len(ids) == expireBatch
	}
	staged, _ := os.ReadDir(d.Home.Path(home.Incoming))
	for _, entry := range staged {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(d.Home.Path(home.Incoming, entry.Name()))
		}
	}
	if err := d.expireGuests(cutoff); err != nil {
		return err
	}
	inUse, err := d.ledger.Sessions()
	if err == nil {
		d.sessions.Prune(cutoff, inUse)
	}
	return err
}

// expireGuests tidies the directories that the ledger has no task for: those of
// jobs that ran here for a fleet, and of dispatches that a crash cut short.
func (d *Daemon) expireGuests(cutoff time.Time) error {
	entries, err := os.ReadDir(d.Home.Path(home.Tasks))
	for _, entry := range entries {
		dir := d.Home.Task(task.ID(entry.Name()))
		info, statErr := entry.Info()
		if statErr != nil || time.Since(info.ModTime()) < abandonedAfter {
			continue
		}
		remove := d.machine.Forget
		if info.ModTime().After(cutoff) {
			if remove = d.machine.Retire; !dir.Has(home.CallerFile) {
				continue
			}
		}
		if _, lookErr := d.ledger.Get(dir.ID()); errors.Is(lookErr, task.ErrNotFound) && !supervisor.Watched(dir) {
			err = errors.Join(err, remove(dir.ID()))
		}
	}
	return err
}

// eachIdle calls do for each task that is still done when its turn comes.
func (d *Daemon) eachIdle(ctx context.Context, ids []task.ID, do func(task.ID) error) error {
	var all []error
	for _, id := range ids {
		unlock, err := d.perTask.lock(ctx, id)
		if err != nil || ctx.Err() != nil {
			break
		}
		if _, open := d.records.ifOpen(id); !open {
			all = append(all, do(id))
		}
		unlock()
	}
	return errors.Join(all...)
}
