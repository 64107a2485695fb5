package daemon

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/store/sqlite"
	"github.com/rouse/rouse/task"
)

// damagedSuffix marks a ledger that has been set aside.
const damagedSuffix = ".damaged"

// openLedger opens the home's store, and reports whether it has no task. SQLite takes
// a file that was emptied for a new one, so the file alone cannot tell. A damaged one is set aside first.
func (d *Daemon) openLedger(ctx context.Context) (isEmpty bool, err error) {
	path := d.Home.Path(home.Ledger)
	_, err = os.Stat(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if d.ledger, err = sqlite.Open(ctx, path); err == nil {
		newest, newestErr := d.ledger.List(ctx, task.Filter{Limit: 1})
		_, err = d.ledger.List(ctx, task.Filter{Open: true})
		if isEmpty, err = len(newest) == 0, errors.Join(err, newestErr); err != nil {
			err = errors.Join(err, d.ledger.Close())
		}
	}
	if !sqlite.IsDamage(err) || isNew {
		return isEmpty, err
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

// restoreLedger fills an empty ledger with what Temporal still knows of the tasks that have a directory.
func (d *Daemon) restoreLedger(ctx context.Context) {
	entries, _ := os.ReadDir(d.Home.Path(home.Tasks))
	for _, entry := range entries {
		if _, err := d.restore(ctx, task.ID(entry.Name())); err != nil {
			d.Logger.Warn("a task was not restored to the ledger", "task", entry.Name(), "error", err)
		}
	}
}

// restore copies a task from Temporal to the ledger, and reports whether Temporal knew it.
func (d *Daemon) restore(ctx context.Context, id task.ID) (bool, error) {
	err := d.tasks.Restore(ctx, d.workflowID(id))
	if engine.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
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
