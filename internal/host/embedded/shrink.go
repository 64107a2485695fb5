package embedded

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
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
	const dropUnused = `SELECT coalesce(group_concat(format('DROP INDEX "%w";', name), ''), '')
		FROM pragma_index_list('executions_visibility') WHERE origin = 'c' AND name NOT IN (SELECT value FROM json_each(?))`
	kept, _ := json.Marshal(keptIndexes) // Strings always encode.
	var script string
	err = db.QueryRowContext(ctx, dropUnused, string(kept)).Scan(&script)
	if err == nil {
		_, err = db.ExecContext(ctx, fmt.Sprintf("BEGIN; %s COMMIT; PRAGMA auto_vacuum = %d; VACUUM", script, fullAutoVacuum))
	}
	return err
}
