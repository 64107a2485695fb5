//go:build outside

package postgres_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/store/postgres"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/store/storetest"
	"github.com/rouse/rouse/task"
)

func open(tb testing.TB, url string) *postgres.Store {
	tb.Helper()
	s, err := postgres.Open(tb.Context(), url)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, s.Close()) })
	return s
}

func connect(tb testing.TB, url string) *pgx.Conn {
	tb.Helper()
	conn, err := pgx.Connect(tb.Context(), url)
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func execute(tb testing.TB, conn *pgx.Conn, statement string, args ...any) {
	tb.Helper()
	_, err := conn.Exec(tb.Context(), statement, args...)
	require.NoError(tb, err)
}

func newTask(id task.ID) task.Task {
	return task.Task{Spec: task.Spec{ID: id}, State: task.Queued, CreatedAt: time.Now().UTC()}
}

func TestConformance(t *testing.T) {
	server := postgrestest.Start(t)
	storetest.Run(t, func(t *testing.T) (store.Store, store.Store) {
		url := server.NewDatabase(t)
		return open(t, url), open(t, url)
	})
}

func TestOpen(t *testing.T) {
	server, ctx := postgrestest.Start(t), t.Context()

	t.Run("replicas migrate at once, beside the host's own tables", func(t *testing.T) {
		url := server.NewDatabase(t)
		execute(t, connect(t, url), "CREATE TABLE tasks (mine TEXT); CREATE TABLE sessions (mine TEXT)")
		var group sync.WaitGroup
		for i := range 8 {
			group.Go(func() {
				if s, err := postgres.Open(ctx, url); assert.NoError(t, err) {
					assert.NoError(t, s.Add(ctx, newTask(task.ID(fmt.Sprint("t", i)))))
					assert.NoError(t, s.Close())
				}
			})
		}
		group.Wait()
		count, err := open(t, url).Count(ctx, task.Filter{})
		require.NoError(t, err)
		require.Equal(t, 8, count)
	})

	t.Run("two schemas share nothing", func(t *testing.T) {
		url := server.NewDatabase(t)
		for _, s := range []*postgres.Store{open(t, url), open(t, url+"&rouse_schema=Odd%22%3B%20name")} {
			require.NoError(t, s.Add(ctx, newTask("same")))
			_, err := s.Lock(ctx, "same")
			require.NoError(t, err)
		}
	})

	t.Run("a user needs only a schema of its own", func(t *testing.T) {
		url := server.NewDatabase(t)
		admin := connect(t, url)
		execute(t, admin, "CREATE USER limited")
		_, err := postgres.Open(ctx, url+"&user=limited")
		require.ErrorContains(t, err, "must own or be allowed to create")
		execute(t, admin, "CREATE SCHEMA rouse AUTHORIZATION limited")
		require.NoError(t, open(t, url+"&user=limited").Add(ctx, newTask("a")))
	})

	t.Run("a newer format is refused", func(t *testing.T) {
		url := server.NewDatabase(t)
		open(t, url)
		execute(t, connect(t, url), "UPDATE rouse.rouse_format SET version = 99")
		_, err := postgres.Open(ctx, url)
		require.ErrorContains(t, err, "upgrade Rouse")
	})

	t.Run("no error shows the password", func(t *testing.T) {
		for _, url := range []string{"postgres://u:hunter2@127.0.0.1:" + server.Port + "/none", "postgres://u:hun/hunter2@127.0.0.1:x/none"} {
			_, err := postgres.Open(ctx, url)
			require.Error(t, err)
			require.NotContains(t, err.Error(), "hunter2")
		}
	})
}

func TestLocksLeaveThePoolFreeAndEndWithTheirHolder(t *testing.T) {
	url, ctx := postgrestest.Start(t).NewDatabase(t)+"&pool_max_conns=1", t.Context()
	holder, waiter := open(t, url), open(t, url)
	var group sync.WaitGroup
	for i := range 150 {
		_, err := holder.Lock(ctx, fmt.Sprint(i))
		require.NoError(t, err)
		group.Go(func() {
			_, err := waiter.Lock(ctx, fmt.Sprint(i))
			assert.NoError(t, err)
		})
	}
	require.NoError(t, holder.Add(ctx, newTask("a")))
	require.NoError(t, waiter.Add(ctx, newTask("b")))
	require.NoError(t, holder.Close())
	group.Wait()
}

func TestAStoreOutlivesARestart(t *testing.T) {
	server, ctx := postgrestest.Start(t), t.Context()
	url := server.NewDatabase(t)
	s, other := open(t, url), open(t, url)
	require.NoError(t, s.Add(ctx, newTask("before")))
	unlockLost, err := s.Lock(ctx, "lost")
	require.NoError(t, err)

	server.Stop()
	require.Error(t, s.Add(ctx, newTask("during")))
	server.Restart(t)

	require.NoError(t, s.Add(ctx, newTask("after")))
	_, err = s.Get(ctx, "before")
	require.NoError(t, err)
	_, err = s.Lock(ctx, "new")
	require.NoError(t, err)
	_, err = other.Lock(ctx, "lost")
	require.NoError(t, err)
	unlockLost()
	impatient, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	_, err = other.Lock(impatient, "new")
	require.Error(t, err, "letting go of a lost lock frees no other")
}

func TestADirectoryMayBeLongerThanAnIndexEntry(t *testing.T) {
	s, ctx := open(t, postgrestest.Start(t).NewDatabase(t)), t.Context()
	older := newTask("older")
	older.Contract.Key, older.Delivery.Apply = "key", "apply"
	for len(older.Dir) < task.MaxTextBytes/2 {
		older.Dir += "/" + rand.Text()
	}
	newer := older
	newer.ID = "newer"
	require.NoError(t, s.Add(ctx, older))
	require.NoError(t, s.Add(ctx, newer))
	require.NoError(t, s.EndApply(ctx, older, store.Claim{State: task.ApplyApplied}))
	successor, err := s.Successor(ctx, older)
	require.NoError(t, err)
	require.Equal(t, newer.ID, successor)
}
