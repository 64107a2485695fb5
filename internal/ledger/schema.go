package ledger

import (
	"context"
	"database/sql"
	"fmt"
)

// These are a part of the first migration.
const (
	tallyNew = `INSERT INTO tallies VALUES (new.kind, new.class, new.apply, new.waiting, new.decided, new.noticed > new.read, 1) ON CONFLICT DO UPDATE SET n = n + 1;`
	tallyOld = `UPDATE tallies SET n = n - 1 WHERE (kind, class, apply, waiting, decided, unread) = (old.kind, old.class, old.apply, old.waiting, old.decided, old.noticed > old.read);`
)

// migrations[i] takes the file from version i to i+1. A released one never changes.
var migrations = []string{`
CREATE TABLE tasks (
	seq          INTEGER PRIMARY KEY AUTOINCREMENT,
	id           TEXT NOT NULL UNIQUE,
	revision     INTEGER NOT NULL,
	-- Copied from its body, for the queries.
	created_at   INTEGER NOT NULL,
	session      TEXT NOT NULL,
	scope        TEXT NOT NULL,
	key          TEXT NOT NULL,
	kind         TEXT NOT NULL,
	state        TEXT NOT NULL,
	outcome      TEXT NOT NULL,
	class        TEXT NOT NULL,
	apply        TEXT NOT NULL,
	waiting      INTEGER NOT NULL,
	decided      INTEGER NOT NULL,
	updated_at   INTEGER NOT NULL,
	-- The ledger's own facts.
	noticed      INTEGER NOT NULL DEFAULT 0, -- notices that reached the inbox
	read         INTEGER NOT NULL DEFAULT 0, -- notices that someone has seen
	session_has  INTEGER NOT NULL DEFAULT 0, -- the session that asked has the result
	retired      INTEGER NOT NULL DEFAULT 0  -- its environment has been deleted
);
CREATE INDEX tasks_open      ON tasks (seq) WHERE state != 'done';
CREATE INDEX tasks_inbox     ON tasks (seq) WHERE noticed > read OR waiting;
CREATE INDEX tasks_unretired ON tasks (seq) WHERE state = 'done' AND NOT waiting AND NOT retired;
CREATE INDEX tasks_unseen    ON tasks (session, seq) WHERE session != '' AND NOT session_has;
CREATE INDEX tasks_session   ON tasks (session, seq) WHERE session != '';
CREATE INDEX tasks_key       ON tasks (scope, key, seq) WHERE key != '';
CREATE INDEX tasks_outcome   ON tasks (outcome, seq, class); -- with class, a filter on both reads no row
CREATE INDEX tasks_class     ON tasks (class, seq);
CREATE INDEX tasks_waiting   ON tasks (seq) WHERE waiting;
CREATE INDEX tasks_created   ON tasks (created_at);

-- Kept apart, so that a filter or a read mark never touches a task's kilobytes.
CREATE TABLE bodies (
	seq  INTEGER PRIMARY KEY REFERENCES tasks (seq) ON DELETE CASCADE,
	body TEXT NOT NULL
);

-- How many tasks there are of each sort, so that counting them reads a few rows.
CREATE TABLE tallies (
	kind     TEXT NOT NULL,
	class    TEXT NOT NULL,
	apply    TEXT NOT NULL,
	waiting  INTEGER NOT NULL,
	decided  INTEGER NOT NULL,
	unread   INTEGER NOT NULL,
	n        INTEGER NOT NULL,
	PRIMARY KEY (kind, class, apply, waiting, decided, unread)
) WITHOUT ROWID;
CREATE TRIGGER tally_insert AFTER INSERT ON tasks BEGIN ` + tallyNew + ` END;
CREATE TRIGGER tally_delete AFTER DELETE ON tasks BEGIN ` + tallyOld + ` END;
CREATE TRIGGER tally_update AFTER UPDATE OF class, apply, waiting, decided, noticed, read ON tasks BEGIN ` + tallyOld + tallyNew + ` END;

CREATE TABLE receipts (
	task    TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
	notice  TEXT NOT NULL,
	channel TEXT NOT NULL,
	PRIMARY KEY (task, notice, channel)
) WITHOUT ROWID;

CREATE TABLE session_keys (
	session TEXT NOT NULL,
	key     TEXT NOT NULL,
	value   TEXT NOT NULL,
	PRIMARY KEY (session, key)
);
`}

func (l *Ledger) migrate(ctx context.Context) error {
	return l.transact(ctx, l.durable, func(tx *sql.Tx) error {
		var version int
		if err := tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
			return err
		}
		if version > len(migrations) {
			return fmt.Errorf("it has format %d, and this Rouse reads up to %d: upgrade Rouse", version, len(migrations))
		}
		for ; version < len(migrations); version++ {
			if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s; PRAGMA user_version = %d", migrations[version], version+1)); err != nil {
				return fmt.Errorf("migrate to format %d: %w", version+1, err)
			}
		}
		return nil
	})
}
