// Package ledger is the worker's SQLite file: session keys, read marks,
// receipts, and a projection of every task that outlives its workflow.
package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"sync"
)

const readers = 4

// Ledger is safe for concurrent use.
type Ledger struct {
	read *pool
	// durable waits for the disk. relaxed does not, and takes only what a
	// workflow would write again after a power cut.
	durable, relaxed *pool
	// writing spares the two writers SQLite's sleeping busy handler.
	writing sync.Mutex
}

// Open opens the file, creating or migrating it as needed.
func Open(ctx context.Context, path string) (*Ledger, error) {
	// SQLite gives its side files the mode of the main one.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the ledger: %w", err)
	}
	_ = file.Close()
	l := &Ledger{read: connect(path, "NORMAL", readers), durable: connect(path, "FULL", 1), relaxed: connect(path, "NORMAL", 1)}
	if err := l.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open the ledger %s: %w", path, err), l.Close())
	}
	return l, nil
}

// Close closes the file.
func (l *Ledger) Close() error {
	return errors.Join(l.read.Close(), l.relaxed.Close(), l.durable.Close())
}

// exec runs one statement. A write is never
// interrupted: it is quick, and its caller's leaving changes no fact.
func (l *Ledger) exec(db *pool, query string, args ...any) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	statement, err := db.prepared(query)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	if err != nil {
		return fmt.Errorf("write to the ledger: %w", err)
	}
	return nil
}

func (l *Ledger) transact(ctx context.Context, db *pool, change func(*sql.Tx) error) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("write to the ledger: %w", err)
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// collect runs a query and scans each row.
func collect[T any](l *Ledger, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	statement, err := l.read.prepared(query)
	if err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, fmt.Errorf("read the ledger: %w", err)
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// column is collect for a query of one column.
func column[T any](l *Ledger, query string, args ...any) ([]T, error) {
	return collect(l, func(rows *sql.Rows, item *T) error { return rows.Scan(item) }, query, args...)
}

// first returns the first item, or the zero value.
func first[T any](all []T, err error) (T, error) {
	var none T
	if len(all) == 0 {
		return none, err
	}
	return all[0], err
}
