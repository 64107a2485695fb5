package daemon

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/store/sqlite"
	"github.com/rouse/rouse/task"
)

// damagedSuffix marks a ledger that has been set aside.
const damagedSuffix = ".damaged"

// openLedger opens the home's store, and reports whether it is new. A damaged one is set aside first.
func (d *Daemon) openLedger(ctx context.Context) (isNew bool, err error) {
	path := d.Home.Path(home.Ledger)
	_, err = os.Stat(path)
	isNew = errors.Is(err, fs.ErrNotExist)
	if d.ledger, err = sqlite.Open(ctx, path); err == nil {
		if _, err = d.ledger.List(ctx, task.Filter{Open: true}); err != nil {
			err = errors.Join(err, d.ledger.Close())
		}
	}
	if !sqlite.IsDamage(err) || isNew {
		return isNew, err
	}
	if err := d.setLedgerAside(); err != nil {
		return false, err
	}
	return d.openLedger(ctx)
}

func (d *Daemon) setLedgerAside() error {
	path := d.Home.Path(home.Ledger)
	d.Logger.Error("the ledger is damaged, and is set aside", "path", path+damagedSuffix)
	_ = os.Remove(path + "-shm")
	_ = os.Rename(path+"-wal", path+damagedSuffix+"-wal")
	return os.Rename(path, path+damagedSuffix)
}

// restoreLedger fills a new ledger with what Temporal still knows of the tasks that have a directory.
func (d *Daemon) restoreLedger(ctx context.Context) {
	entries, _ := os.ReadDir(d.Home.Path(home.Tasks))
	for _, entry := range entries {
		if err := d.tasks.Restore(ctx, d.workflowID(task.ID(entry.Name()))); err != nil && !activities.IsNotFound(err) {
			d.Logger.Warn("a task was not restored to the ledger", "task", entry.Name(), "error", err)
		}
	}
}

// ledgerProblem tells of a ledger that was set aside, until its owner deletes it.
func (d *Daemon) ledgerProblem() error {
	path := d.Home.Path(home.Ledger) + damagedSuffix
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	return errors.New("a damaged ledger was set aside. Recent tasks were restored, but not session keys or read marks. Delete " + path + " to end this message")
}

// noteFailure stops a worker whose ledger turns out to be damaged. The caller then starts one that restores it.
func (d *Daemon) noteFailure(err error) {
	if sqlite.IsDamage(err) {
		d.damaged.Store(true)
		d.stop()
	}
}
