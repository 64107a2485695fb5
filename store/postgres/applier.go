package postgres

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/rouse/rouse/internal/sqlstore"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// Write writes judgement.Task.Result in a transaction, which it must not end.
// Any error rolls the transaction back, and means what it does from a rouse.Applier.
type Write[Tx any] func(ctx context.Context, tx Tx, judgement parts.Judgement) error

// Beginner is the host's own pool, such as a *pgxpool.Pool.
type Beginner interface {
	Begin(ctx context.Context) (pgx.Tx, error)
}

// Applier returns an applier whose write and claim are one transaction, so that
// a crash leaves both or neither, and never an apply whose end is unknown.
// The pool must reach the store's database, as a user that may write the store's tables.
func (s *Store) Applier(pool Beginner, write Write[pgx.Tx]) parts.Applier {
	return applier{s.schema, func(ctx context.Context) (transaction, error) {
		tx, err := pool.Begin(ctx)
		return pgxTransaction{tx, write}, err
	}}
}

// SQLApplier is Applier for a host that uses database/sql.
func (s *Store) SQLApplier(db *sql.DB, write Write[*sql.Tx]) parts.Applier {
	return applier{s.schema, func(ctx context.Context) (transaction, error) {
		tx, err := db.BeginTx(ctx, nil)
		return sqlTransaction{tx, write}, err
	}}
}

type applier struct {
	schema string
	begin  func(context.Context) (transaction, error)
}

// Apply begins its transaction only once the gate has passed, since the gate's
// sources may need connections from the same pool.
func (a applier) Apply(ctx context.Context, t task.Task, gate parts.Gate) error {
	var tx transaction
	judgement := gate(store.WithOwnClaim(ctx, func(targets []store.Target) error {
		begun, err := a.begin(ctx)
		if err != nil {
			return err
		}
		tx = begun
		return a.claim(ctx, tx, t, targets)
	}))
	if tx == nil {
		if judgement.Proceed {
			return task.Permanent(errNoStore)
		}
		return nil
	}
	defer func() { _ = tx.Rollback(ctx) }()
	if !judgement.Proceed {
		return nil
	}
	if err := tx.write(ctx, judgement); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

var errNoStore = errors.New("this applier belongs to a store that the host does not use: set Host.Store to it")

// claim looks in Rouse's schema only for its own statements, since the host may have tables of the same names.
func (a applier) claim(ctx context.Context, tx transaction, t task.Task, targets []store.Target) error {
	exec := func(query string, args ...any) (int64, error) { return tx.exec(ctx, query, args...) }
	if _, err := exec("SELECT set_config('rouse.host_path', current_setting('search_path'), true)"); err != nil {
		return err
	}
	if _, err := exec("SET LOCAL search_path = " + a.schema); err != nil {
		return err
	}
	if err := sqlstore.ClaimApplied(t, targets, exec); err != nil {
		return err
	}
	_, err := exec("SELECT set_config('search_path', current_setting('rouse.host_path'), true)")
	return err
}

// transaction is the host's, from either library.
type transaction interface {
	exec(ctx context.Context, query string, args ...any) (rows int64, err error)
	write(ctx context.Context, judgement parts.Judgement) error
	Commit(ctx context.Context) error
	Rollback(ctx context.Context) error
}

type pgxTransaction struct {
	pgx.Tx
	hostWrite Write[pgx.Tx]
}

func (p pgxTransaction) exec(ctx context.Context, query string, args ...any) (int64, error) {
	tag, err := p.Exec(ctx, query, args...)
	return tag.RowsAffected(), err
}

func (p pgxTransaction) write(ctx context.Context, judgement parts.Judgement) error {
	return p.hostWrite(ctx, p.Tx, judgement)
}

type sqlTransaction struct {
	tx        *sql.Tx
	hostWrite Write[*sql.Tx]
}

func (s sqlTransaction) exec(ctx context.Context, query string, args ...any) (int64, error) {
	result, err := s.tx.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s sqlTransaction) write(ctx context.Context, judgement parts.Judgement) error {
	return s.hostWrite(ctx, s.tx, judgement)
}

func (s sqlTransaction) Commit(context.Context) error   { return s.tx.Commit() }
func (s sqlTransaction) Rollback(context.Context) error { return s.tx.Rollback() }
