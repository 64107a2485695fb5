package embedded

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
)

// fullAutoVacuum is the value of SQLite's auto_vacuum with which each commit
// gives the pages that it has freed back to the file system.
const fullAutoVacuum = 1

// keptIndexes serve the Web UI's list and its usual filters. The schema's other
// indexes on that table are mostly for search attributes that Rouse never sets,
// and each has an entry for every workflow. Any filter still works without them.
var keptIndexes = []string{"default_idx", "by_workflow_id", "by_status"}

// makeSmall gives a database the layout in which it shrinks as workflows expire.
// It rewrites the file once, in one transaction. The server must not be running.
func makeSmall(ctx context.Context, path string) (err error) {
	db, err := sql.Open("sqlite", "file:"+uriPath(path)+"?mode=rw")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var mode int
	if err := db.QueryRowContext(ctx, "PRAGMA auto_vacuum").Scan(&mode); err != nil || mode == fullAutoVacuum {
		return err
	}
	script, err := dropUnusedIndexes(ctx, db)
	if err == nil {
		_, err = db.ExecContext(ctx, fmt.Sprintf("BEGIN; %s COMMIT; PRAGMA auto_vacuum = %d; VACUUM", script, fullAutoVacuum))
	}
	return err
}

// dropUnusedIndexes returns the statements, without running them.
func dropUnusedIndexes(ctx context.Context, db *sql.DB) (script string, err error) {
	rows, err := db.QueryContext(ctx, "SELECT name FROM pragma_index_list('executions_visibility') WHERE origin = 'c'")
	if err != nil {
		return "", err
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return "", err
		}
		if !slices.Contains(keptIndexes, name) {
			script += fmt.Sprintf("DROP INDEX %q;", name)
		}
	}
	return script, rows.Err()
}
