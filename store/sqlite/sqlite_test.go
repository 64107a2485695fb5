package sqlite

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/store/storetest"
	"github.com/rouse/rouse/task"
)

func newPath(t *testing.T) string {
	t.Helper()
	return filepath.Join(t.TempDir(), "odd ?#% name.db")
}

func open(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) (store.Store, store.Store) {
		path := newPath(t)
		return open(t, path), open(t, path)
	})
}

func exec(t *testing.T, path, statements string) {
	t.Helper()
	db := connect(path, "OFF", 1)
	defer db.Close()
	_, err := db.ExecContext(t.Context(), statements)
	require.NoError(t, err)
}

func TestTheFirstFormatIsMigrated(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	exec(t, path, migrations[0]+`
		PRAGMA user_version = 1;
		INSERT INTO tasks VALUES (1, 'old', 9, 0, 's', 'session:s', '', '', 'done', 'timed_out', 'advisory', '', 0, 0, 0, 1, 0, 0, 1);
		INSERT INTO bodies VALUES (1, '{"id": "old", "title": "Make It", "dir": "/src", "log": "/log"}');
		INSERT INTO session_keys VALUES ('s', 'doc', 'a');`)
	s := open(t, path)
	listed, err := s.List(ctx, task.Filter{Inbox: true, Failed: true, Dir: "/src", Text: "make it"})
	require.NoError(t, err)
	want := task.Task{Spec: task.Spec{ID: "old", Title: "Make It", Dir: "/src"}, Log: "/log", Origin: task.FromStarter, Unread: true}
	want.KeepsLog = true
	require.Equal(t, []task.Task{want}, listed)
	require.NoError(t, s.MarkAllRead(ctx, ""))
	stats, err := s.Stats(ctx, time.Time{})
	require.NoError(t, err)
	require.Equal(t, task.Tally{Completions: 1, Advisory: 1}, stats.Tally)
	keys, err := s.Keys(ctx, "s")
	require.NoError(t, err)
	require.Equal(t, map[string]string{"doc": "a"}, keys)
}

func TestANewerFormatIsRefused(t *testing.T) {
	path := newPath(t)
	exec(t, path, "PRAGMA user_version = 99")
	_, err := Open(t.Context(), path)
	require.ErrorContains(t, err, "upgrade Rouse")
}

func filled(t *testing.T, path string) (s *Store, size func() int64) {
	t.Helper()
	s = open(t, path)
	for i := range 100 {
		_, err := s.Put(t.Context(), task.Task{Spec: task.Spec{ID: task.ID(fmt.Sprint(i))}, State: task.Done, Tail: strings.Repeat("x", 20_000)}, 0)
		require.NoError(t, err)
	}
	exec(t, path, "PRAGMA wal_checkpoint(TRUNCATE)")
	return s, func() int64 {
		info, err := os.Stat(path)
		require.NoError(t, err)
		return info.Size()
	}
}

func TestTheFileShrinks(t *testing.T) {
	s, size := filled(t, newPath(t))
	full := size()
	for i := range 100 {
		require.NoError(t, s.Delete(t.Context(), task.ID(fmt.Sprint(i))))
	}
	require.NoError(t, s.Shrink(t.Context(), time.Now()))
	require.Less(t, size(), full/10)
}

func TestAFileCutInHalfIsNamedAsDamaged(t *testing.T) {
	path := newPath(t)
	s, size := filled(t, path)
	require.NoError(t, s.Close())
	require.NoError(t, os.Truncate(path, size()/2))
	_, err := Open(t.Context(), path)
	require.ErrorIs(t, err, ErrDamaged)
}
