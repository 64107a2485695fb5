package postgres

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	firstLockPoll = 2 * time.Millisecond
	lastLockPoll  = 100 * time.Millisecond
	// Advisory locks are numbers, shared by the whole database.
	lockNumber = "(hashtextextended($1, 0))"
)

// advisoryLocks holds all of a process's locks on one connection outside the
// pool, so that no number of held or awaited locks can starve a query. The
// server frees them when that connection ends. A holder is not told of that:
// it is the claim that keeps an apply safe then.
type advisoryLocks struct {
	config *pgx.ConnConfig
	schema string

	mu     sync.Mutex
	conn   *pgx.Conn
	closed bool
}

// lock polls, because a call that waited would block the connection for the other locks.
func (l *advisoryLocks) lock(ctx context.Context, name string) (func(), error) {
	// A name may be any bytes, and the server takes only text.
	key := l.schema + hex.EncodeToString([]byte(name))
	for pause := firstLockPoll; ; pause = min(2*pause, lastLockPoll) {
		holder, err := l.try(ctx, key)
		if err != nil {
			return nil, err
		}
		if holder != nil {
			return func() { l.unlock(holder, key) }, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// try returns the connection that now holds the lock, or nil if another process has it.
func (l *advisoryLocks) try(ctx context.Context, key string) (*pgx.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, errors.New("the store is closed")
	}
	if l.conn != nil {
		if holder, err := l.tryOnConnection(key); err == nil {
			return holder, nil
		}
		// The server may have restarted or failed over since the connection was last used.
	}
	var err error
	if l.conn, err = pgx.ConnectConfig(ctx, l.config); err != nil {
		return nil, err
	}
	return l.tryOnConnection(key)
}

func (l *advisoryLocks) tryOnConnection(key string) (*pgx.Conn, error) {
	if taken, err := l.call("pg_try_advisory_lock", key); !taken {
		return nil, err
	}
	return l.conn, nil
}

func (l *advisoryLocks) unlock(holder *pgx.Conn, key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn == holder {
		_, _ = l.call("pg_advisory_unlock", key)
	}
}

// call takes no context, since pgx answers a cancel by closing the connection
// that holds everybody's locks. After an error it is not known what is held, so all is let go.
func (l *advisoryLocks) call(function, key string) (done bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	err = l.conn.QueryRow(ctx, "SELECT "+function+lockNumber, key).Scan(&done)
	if err = cmp.Or(err, checkStillWritable(l.conn.PgConn())); err != nil {
		l.disconnect()
		return false, err
	}
	return done, nil
}

func (l *advisoryLocks) disconnect() {
	if l.conn != nil {
		hangUp(l.conn)
		l.conn = nil
	}
}

func (l *advisoryLocks) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.disconnect()
}

func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	_ = conn.Close(ctx)
}
