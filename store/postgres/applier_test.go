//go:build outside

package postgres_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/engine/apply"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
)

// lostReply commits, and then fails as a connection does that breaks before the answer.
type lostReply struct {
	pgx.Tx
	pool *pgxpool.Pool
}

func (l lostReply) Begin(ctx context.Context) (pgx.Tx, error) {
	tx, err := l.pool.Begin(ctx)
	return lostReply{Tx: tx}, err
}

func (l lostReply) Commit(ctx context.Context) error {
	return errors.Join(l.Tx.Commit(ctx), errors.New("the connection broke"))
}

func TestAnApplyAndItsClaimAreOneTransaction(t *testing.T) {
	server, ctx := postgrestest.Start(t), t.Context()
	url := server.NewDatabase(t)
	s := open(t, url)
	pool, err := pgxpool.New(ctx, url+"&pool_max_conns=1")
	require.NoError(t, err)
	defer pool.Close()
	// The host's table has the name of one of Rouse's.
	execute(t, connect(t, url), "CREATE TABLE tasks (id TEXT)")
	const insert = "INSERT INTO tasks VALUES ($1)"
	write := func(ctx context.Context, tx pgx.Tx, j parts.Judgement) error {
		_, err := tx.Exec(ctx, insert, j.Task.ID)
		return err
	}
	applying := func(id task.ID) task.Task {
		record := newTask(id)
		record.Delivery, record.Apply = task.Delivery{Apply: "x", Target: string(id)}, &task.Apply{State: task.ApplyPending}
		require.NoError(t, s.Add(ctx, record))
		return record
	}
	apply := func(record task.Task, applier parts.Applier) error {
		return apply.Once(ctx, s, record, func(ctx context.Context) parts.Judgement {
			// A source can have the pool's only connection.
			return parts.Judgement{Task: record, Proceed: pool.Ping(ctx) == nil}
		}, applier.Apply)
	}
	has := func(record task.Task, writes int, state task.ApplyState) {
		t.Helper()
		var rows int
		require.NoError(t, connect(t, url).QueryRow(ctx, "SELECT count(*) FROM tasks WHERE id = $1", record.ID).Scan(&rows))
		claim, err := s.Claim(ctx, record)
		require.NoError(t, err)
		target, err := s.Target(ctx, record.Targets()[0])
		require.NoError(t, err)
		require.Equal(t, []any{writes, state, writes == 1, task.ID("")}, []any{rows, claim.State, target.Writer == record.ID, target.Writing})
	}

	crashed := applying("crashed")
	require.Error(t, apply(crashed, s.Applier(pool, func(ctx context.Context, tx pgx.Tx, j parts.Judgement) error {
		defer server.Restart(t)
		return write(ctx, tx, j)
	})))
	has(crashed, 0, "")
	for range 2 {
		require.NoError(t, apply(crashed, s.Applier(pool, write)))
		has(crashed, 1, task.ApplyApplied)
	}

	conflict := applying("conflict")
	require.ErrorIs(t, apply(conflict, s.Applier(pool, func(ctx context.Context, tx pgx.Tx, j parts.Judgement) error {
		return errors.Join(write(ctx, tx, j), parts.ErrConflict)
	})), parts.ErrConflict)
	has(conflict, 0, "")

	unanswered := applying("unanswered")
	require.NoError(t, apply(unanswered, s.Applier(lostReply{pool: pool}, write)))
	has(unanswered, 1, task.ApplyApplied)

	stale := applying("cancelled")
	cancelled := stale
	cancelled.Interrupted = task.ByCancel
	_, err = s.Put(ctx, cancelled, 0)
	require.NoError(t, err)
	require.ErrorIs(t, apply(stale, s.Applier(pool, write)), store.ErrNotClaimed)
	has(stale, 0, "")

	db, err := sql.Open("pgx", url)
	require.NoError(t, err)
	defer db.Close()
	plain := applying("plain")
	require.NoError(t, apply(plain, s.SQLApplier(db, func(ctx context.Context, tx *sql.Tx, j parts.Judgement) error {
		_, err := tx.ExecContext(ctx, insert, j.Task.ID)
		return err
	})))
	has(plain, 1, task.ApplyApplied)
}

// A watcher's own timer wakes it once a second, so only announcements can wake it this often before the deadline.
func TestAChangeIsAnnouncedToOtherReplicas(t *testing.T) {
	const wakes, deadline = 100, 60 * time.Second
	server := postgrestest.Start(t)
	url := server.NewDatabase(t)
	writer, watcher := open(t, url), open(t, url)
	ctx, cancel := context.WithTimeout(t.Context(), deadline)
	defer cancel()
	record := newTask("watched")
	changed, stop := watcher.Watch(record.ID)
	defer stop()
	for record.Revision < 2*wakes {
		if record.Revision++; record.Revision == wakes {
			server.Restart(t)
			// A connection that was in use a moment ago is found to be broken only by a call that fails.
			_, _ = writer.Get(ctx, record.ID)
		}
		_, err := writer.Put(ctx, record, record.Revision)
		require.NoError(t, err)
		<-changed
	}
}
