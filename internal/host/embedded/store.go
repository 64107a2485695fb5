package embedded

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"go.temporal.io/server/common/config"
	sqliteplugin "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	sqliteschema "go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"
	_ "modernc.org/sqlite" // the driver that create opens
)

const (
	retention = 7 * 24 * time.Hour
	// logBytes is a little more than the 1,000 pages at which SQLite starts its log again.
	logBytes = 4 << 20
	// unfinished ends the name of a database that is still being built.
	unfinished = ".new"
)

// store is the directory that holds the databases.
type store struct{ dir string }

// openStore makes whatever is missing. A kill between any two steps leaves a state that it can finish.
func openStore(ctx context.Context, dir string, logger *slog.Logger) (store, error) {
	if dir == "" {
		return store{}, errors.New("the embedded Temporal server needs a directory")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return store{}, err
	}
	s := store{dir}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return store{}, fmt.Errorf("make the Temporal server's directory: %w", err)
	}
	if err := s.checkVersions(); err != nil {
		return store{}, err
	}
	for _, db := range databases {
		if s.has(db) {
			continue
		}
		if err := s.create(ctx, db); err != nil {
			return store{}, fmt.Errorf("create %s: %w", s.path(db), err)
		}
	}
	for _, db := range databases {
		if err := makeSmall(ctx, s.path(db)); err != nil {
			// The rewrite needs room for a second copy. Without it the server still works.
			logger.Warn("a Temporal database cannot shrink yet; the next start tries again", "file", s.path(db), "error", err)
		}
	}
	if err := s.registerNamespace(); err != nil {
		return store{}, fmt.Errorf("open %s: %w; if it is damaged, move %s away to start afresh", s.path(executions), err, dir)
	}
	if err := s.addSearchAttributes(ctx); err != nil {
		return store{}, fmt.Errorf("add the search attributes to %s: %w", s.path(executions), err)
	}
	return s, nil
}

func (s store) path(db database) string { return filepath.Join(s.dir, db.name+".db") }

// has counts a file that cannot be examined as present, so that it is never replaced.
func (s store) has(db database) bool {
	_, err := os.Stat(s.path(db))
	return !errors.Is(err, fs.ErrNotExist)
}

func (s store) connection(db database) *config.SQL {
	return &config.SQL{
		PluginName:   sqliteplugin.PluginName,
		DatabaseName: uriPath(s.path(db)),
		ConnectAttributes: map[string]string{
			// Only checkpoints are synced. A power cut may lose the last commits but damages
			// nothing, and a workflow that has gone back goes on from the ledger's record.
			"mode": "rw", "journal_mode": "wal", "synchronous": "normal",
			// On macOS a plain sync leaves data in the drive's cache.
			"checkpoint_fullfsync": "on",
			// A log that has grown in a burst is cut back to this size.
			"journal_size_limit": strconv.Itoa(logBytes),
		},
	}
}

// create builds the database under another name, so that it appears whole or not at all.
func (s store) create(ctx context.Context, db database) error {
	schema, err := db.schema()
	if err != nil {
		return err
	}
	final := s.path(db)
	draft := final + unfinished
	// SQLite would replay a deleted database's log into the new one.
	for _, stale := range []string{draft, draft + "-journal", final + "-wal", final + "-shm"} {
		if err := os.Remove(stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// SQLite gives its side files the mode of this one.
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	conn, err := sql.Open("sqlite", "file:"+uriPath(draft))
	if err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, "BEGIN;\n"+string(schema)+"\nCOMMIT;")
	if err := errors.Join(err, conn.Close()); err != nil {
		return err
	}
	return os.Rename(draft, final)
}

// registerNamespace does nothing when the namespace exists.
func (s store) registerNamespace() error {
	ns, err := sqliteschema.NewNamespaceConfig(clusterName, namespace, false, nil)
	if err != nil {
		return err
	}
	ns.Detail.Config.Retention = durationpb.New(retention)
	return sqliteschema.CreateNamespaces(s.connection(executions), ns)
}

// uriPath keeps a ?, # or % in a directory's name from being read as URI syntax.
func uriPath(path string) string { return (&url.URL{Path: path}).EscapedPath() }
