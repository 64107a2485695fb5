// Package sqlstore is the logic of a store.Store in SQL that SQLite and
// PostgreSQL both run. What differs between them is in a Database.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rouse/rouse/store"
)

// Database is one database, with its schema in place.
type Database struct {
	// Read serves queries. Durable writes wait for the disk. Relaxed ones need
	// not, and are only those that a workflow would make again after a power cut.
	// All three may be the same.
	Read, Durable, Relaxed *sql.DB
	// OneWriter is set for a database that takes one write at a time. Waiting in
	// line here is quicker than its own sleeping and trying again.
	OneWriter bool
	// KeepsChecks is set for a database with the table of last results, which only one machine's tasks need.
	KeepsChecks bool
	// UseIndex returns the words after a table's name that pick an index, if the planner needs them.
	UseIndex func(name string) string
	// Lock takes a lock that other processes see. Only one goroutine at a time asks for each name.
	Lock func(ctx context.Context, name string) (unlock func(), err error)
	// AwaitWriters goes after a query, to make it wait for a transaction that has changed its rows.
	AwaitWriters string
	// Announce, if set, tells the other processes of a change. Their stores hear of it through Changed.
	Announce func(topic Topic)
	// Reclaim gives free space back.
	Reclaim func(ctx context.Context) error
}

// Store implements store.Store.
type Store struct {
	db      Database
	writing sync.Mutex
	// statements holds a *sql.Stmt for each statementKey. Compiling a statement
	// with its triggers costs more than running it.
	statements sync.Map
	watchers   watchers
	locks      namedLocks
}

var _ store.Store = (*Store)(nil)

// New returns the store in a database.
func New(db Database) *Store { return &Store{db: db} }

// Close closes the database.
func (s *Store) Close() error {
	return errors.Join(s.db.Read.Close(), s.db.Relaxed.Close(), s.db.Durable.Close())
}

type statementKey struct {
	db    *sql.DB
	query string
}

// prepared needs a free connection the first time, so call it outside a transaction.
func (s *Store) prepared(ctx context.Context, db *sql.DB, query string) (*sql.Stmt, error) {
	if known, ok := s.statements.Load(statementKey{db, query}); ok {
		return known.(*sql.Stmt), nil
	}
	statement, err := db.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	known, _ := s.statements.LoadOrStore(statementKey{db, query}, statement)
	return known.(*sql.Stmt), nil
}

// change is one statement of a write.
type change struct {
	query string
	args  []any
	// orElse, if set, undoes the whole write and is its error when this statement changes no row.
	orElse error
}

func do(query string, args ...any) change { return change{query: query, args: args} }

func (c change) mustChangeARow(orElse error) change {
	c.orElse = orElse
	return c
}

// write makes the changes in one transaction.
func (s *Store) write(ctx context.Context, db *sql.DB, changes ...change) error {
	ctx = s.patient(ctx)
	statements := make([]*sql.Stmt, len(changes))
	for i, c := range changes {
		var err error
		if statements[i], err = s.prepared(ctx, db, c.query); err != nil {
			return fmt.Errorf("write to the store: %w", err)
		}
	}
	if s.db.OneWriter {
		s.writing.Lock()
		defer s.writing.Unlock()
	}
	if len(changes) == 1 {
		return changes[0].run(ctx, statements[0])
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("write to the store: %w", err)
	}
	defer func() { _ = tx.Rollback() }()
	for i, c := range changes {
		if err := c.run(ctx, tx.StmtContext(ctx, statements[i])); err != nil {
			return err
		}
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("write to the store: %w", err)
	}
	return nil
}

func (c change) run(ctx context.Context, statement *sql.Stmt) error {
	result, err := statement.ExecContext(ctx, c.args...)
	if err != nil {
		return fmt.Errorf("write to the store: %w", err)
	}
	if rows, err := result.RowsAffected(); err != nil || rows == 0 {
		return c.orElse
	}
	return nil
}

// patient lets a call to a local file run to its end. It is quick, and
// watching for a cancel would cost a goroutine for each statement.
func (s *Store) patient(ctx context.Context) context.Context {
	if s.db.OneWriter {
		return context.WithoutCancel(ctx)
	}
	return ctx
}

// collect runs a query and scans each row.
func collect[T any](ctx context.Context, s *Store, scan func(*sql.Rows, *T) error, query string, args ...any) (all []T, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("read the store: %w", err)
		}
	}()
	ctx = s.patient(ctx)
	statement, err := s.prepared(ctx, s.db.Read, query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(ctx, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all = []T{}
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// column is collect for a query of one column.
func column[T any](ctx context.Context, s *Store, query string, args ...any) ([]T, error) {
	return collect(ctx, s, func(rows *sql.Rows, item *T) error { return rows.Scan(item) }, query, args...)
}

// first returns the first item, or the zero value.
func first[T any](all []T, err error) (T, error) {
	var none T
	if len(all) == 0 {
		return none, err
	}
	return all[0], err
}

func now() int64 { return time.Now().UnixMilli() }
