// Package postgres is a rouse.Store in PostgreSQL, which any number of replicas can share.
package postgres

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rouse/rouse/internal/sqlstore"
)

const (
	// DefaultSchema holds Rouse's tables, unless the URL names another with rouse_schema.
	DefaultSchema = "rouse"
	// answerTimeout is how long the store waits for a connection, and for the calls that no context bounds.
	answerTimeout = 10 * time.Second
)

// Store implements rouse.Store. Close it when the workers that use it have stopped.
type Store struct {
	*sqlstore.Store
	// schema is quoted for use in SQL.
	schema string
	locks  *advisoryLocks
	feed   *changeFeed
}

// Open connects to a database, and creates or migrates Rouse's schema in it.
// Several replicas may do so at once.
//
// The URL is any that pgx takes. Its pool_max_conns bounds the connections for
// queries, and its rouse_schema names the schema.
func Open(ctx context.Context, url string) (*Store, error) {
	pool, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's message quotes the URL, and cannot always find the password in a broken one.
		return nil, errors.New("open the store: its URL is not valid: write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded")
	}
	config := pool.ConnConfig
	name := cmp.Or(config.RuntimeParams["rouse_schema"], DefaultSchema)
	schema := pgx.Identifier{name}.Sanitize()
	delete(config.RuntimeParams, "rouse_schema")
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, answerTimeout)
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	failed := func(err error) error {
		return fmt.Errorf("open the store in the database %s on %s: %w", config.Database, config.Host, err)
	}
	if err := checkOwnSessions(ctx, &config.Config); err != nil {
		return nil, failed(err)
	}
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		return conn.Exec(ctx, sessionSettings+schema).Close()
	}

	db := stdlib.OpenDB(*config, stdlib.OptionResetSession(func(_ context.Context, conn *pgx.Conn) error {
		if checkStillWritable(conn.PgConn()) != nil {
			return driver.ErrBadConn
		}
		return nil
	}))
	db.SetMaxOpenConns(int(pool.MaxConns))
	db.SetMaxIdleConns(int(pool.MaxConns))
	if err := migrate(ctx, db, schema); err != nil {
		return nil, errors.Join(failed(err), db.Close())
	}
	s := &Store{schema: schema, locks: &advisoryLocks{config: config, schema: schema}, feed: newChangeFeed(config, name)}
	s.Store = sqlstore.New(sqlstore.Database{
		// Every write waits for the disk. Temporal does not restart with this database, so it would repeat none that was lost.
		Read: db, Durable: db, Relaxed: db,
		UseIndex:     func(string) string { return "" },
		Lock:         s.locks.lock,
		AwaitWriters: "FOR SHARE",
		Announce:     s.feed.announce,
		// Autovacuum does this.
		Reclaim: func(context.Context) error { return nil },
	})
	s.feed.start(s.Store)
	return s, nil
}

// Close closes the connections, which frees any lock that is still held.
func (s *Store) Close() error {
	s.feed.close()
	s.locks.close()
	return s.Store.Close()
}
