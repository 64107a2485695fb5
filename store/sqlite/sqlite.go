// Package sqlite is a rouse.Store in one file. Several processes of one machine may have it open.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/rouse/rouse/internal/sqlstore"
)

const readers = 4

// ErrDamaged says that the file is not a whole SQLite database.
var ErrDamaged = errors.New("the file is damaged")

// Store implements rouse.Store. Close it when the workers that use it have stopped.
type Store struct{ *sqlstore.Store }

// Open opens the file, creating or migrating it as needed. Only its owner can
// read it. Its locks are files in the directory path + ".locks".
func Open(ctx context.Context, path string) (*Store, error) {
	// SQLite gives its side files the mode of the main one. Closing a file would
	// drop this process's locks on it, so one that exists is not opened here.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	durable := connect(path, "FULL", 1)
	s := &Store{sqlstore.New(sqlstore.Database{
		Read: connect(path, "NORMAL", readers), Durable: durable, Relaxed: connect(path, "NORMAL", 1), OneWriter: true, KeepsChecks: true,
		UseIndex: func(name string) string { return "INDEXED BY " + name },
		Lock:     lockDirectory(path + ".locks").lock,
		Reclaim:  func(ctx context.Context) error { return reclaim(ctx, durable) },
	})}
	if err := migrate(ctx, durable); err != nil {
		if IsDamage(err) {
			err = fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		return nil, errors.Join(fmt.Errorf("open the store %s: %w", path, err), s.Close())
	}
	return s, nil
}

// IsDamage reports whether an error of the store comes from a damaged file.
func IsDamage(err error) bool {
	const primaryCode = 0xff
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && (failure.Code()&primaryCode == codes.SQLITE_CORRUPT || failure.Code()&primaryCode == codes.SQLITE_NOTADB)
}

func connect(path, synchronous string, connections int) *sql.DB {
	options := url.Values{
		// Without fullfsync, a sync on macOS stops at the drive's cache.
		"_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "foreign_keys(ON)", "fullfsync(ON)", "synchronous(" + synchronous + ")"},
		"_txlock": {"immediate"},
	}
	// Open fails only for an unknown driver; a bad file shows at the first query.
	db, _ := sql.Open("sqlite", (&url.URL{Scheme: "file", Opaque: url.PathEscape(path), RawQuery: options.Encode()}).String())
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db
}

// reclaim rewrites the file once a quarter of it is free. Until then, new tasks fill the gaps.
func reclaim(ctx context.Context, db *sql.DB) error {
	var worthIt bool
	err := db.QueryRowContext(ctx, "SELECT freelist_count * 4 > page_count FROM pragma_freelist_count, pragma_page_count").Scan(&worthIt)
	if err == nil && worthIt {
		_, err = db.ExecContext(ctx, "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
	}
	return err
}
