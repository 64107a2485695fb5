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
	return applier{s.schema, func(ctx context.Context) (*transaction, error) {
		tx, err := pool.Begin(ctx)
		if err != nil {
			return nil, err
		}
		return &transaction{
			exec: func(query string, args ...any) (int64, error) {
				tag, err := tx.Exec(ctx, query, args...)
				return tag.RowsAffected(), err
			},
			write:    func(judgement parts.Judgement) error { return write(ctx, tx, judgement) },
			commit:   func() error { return tx.Commit(ctx) },
			rollback: func() error { return tx.Rollback(ctx) },
		}, nil
	}}
}

// SQLApplier is Applier for a host that uses database/sql.
func (s *Store) SQLApplier(db *sql.DB, write Write[*sql.Tx]) parts.Applier {
	return applier{s.schema, func(ctx context.Context) (*transaction, error) {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return nil, err
		}
		return &transaction{
			exec: func(query string, args ...any) (int64, error) {
				result, err := tx.ExecContext(ctx, query, args...)
				if err != nil {
					return 0, err
				}
				return result.RowsAffected()
			},
			write:    func(judgement parts.Judgement) error { return write(ctx, tx, judgement) },
			commit:   tx.Commit,
			rollback: tx.Rollback,
		}, nil
	}}
}

// transaction is the host's, from either library.
type transaction struct {
	exec             func(query string, args ...any) (rows int64, err error)
	write            func(parts.Judgement) error
	commit, rollback func() error
}

type applier struct {
	schema string
	begin  func(context.Context) (*transaction, error)
}

// Apply begins its transaction only once the gate has passed, since the gate's
// sources may need connections from the same pool.
func (a applier) Apply(ctx context.Context, t task.Task, gate parts.Gate) error {
	var tx *transaction
	judgement := gate(store.WithOwnClaim(ctx, func(targets []store.Target) error {
		begun, err := a.begin(ctx)
		if err != nil {
			return err
		}
		tx = begun
		return a.claim(tx, t, targets)
	}))
	if tx == nil {
		if judgement.Proceed {
			return task.Permanent(errNoStore)
		}
		return nil
	}
	defer func() { _ = tx.rollback() }()
	if !judgement.Proceed {
		return nil
	}
	if err := tx.write(judgement); err != nil {
		return err
	}
	return tx.commit()
}

var errNoStore = errors.New("this applier belongs to a store that the host does not use: set Host.Store to it")

// claim looks in Rouse's schema only for its own statements, since the host may have tables of the same names.
func (a applier) claim(tx *transaction, t task.Task, targets []store.Target) error {
	if _, err := tx.exec("SELECT set_config('rouse.host_path', current_setting('search_path'), true)"); err != nil {
		return err
	}
	if _, err := tx.exec("SET LOCAL search_path = " + a.schema); err != nil {
		return err
	}
	if err := sqlstore.ClaimApplied(t, targets, tx.exec); err != nil {
		return err
	}
	_, err := tx.exec("SELECT set_config('search_path', current_setting('rouse.host_path'), true)")
	return err
}
