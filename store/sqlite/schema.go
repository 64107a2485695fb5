package sqlite

import (
	"context"
	"database/sql"
	"fmt"
)

// The triggers of formats 1 and 2 keep the tallies. class names the column that they count by.
func tallyTriggers(class string) string {
	add := `INSERT INTO tallies VALUES (new.kind, new.` + class + `, new.apply, new.waiting, new.decided, new.noticed > new.read, 1) ON CONFLICT DO UPDATE SET n = n + 1;`
	remove := `UPDATE tallies SET n = n - 1 WHERE (kind, class, apply, waiting, decided, unread) = (old.kind, old.` + class + `, old.apply, old.waiting, old.decided, old.noticed > old.read);`
	return `
CREATE TRIGGER tally_insert AFTER INSERT ON tasks BEGIN ` + add + ` END;
CREATE TRIGGER tally_delete AFTER DELETE ON tasks BEGIN ` + remove + ` END;
CREATE TRIGGER tally_update AFTER UPDATE OF ` + class + `, apply, waiting, decided, noticed, read ON tasks
	WHEN (old.` + class + `, old.apply, old.waiting, old.decided, old.noticed > old.read) != (new.` + class + `, new.apply, new.waiting, new.decided, new.noticed > new.read)
	BEGIN ` + remove + add + ` END;`
}

// migrations[i] takes the file from format i to i+1. What a released one leaves never changes.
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
` + tallyTriggers("class") + `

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
`, `
DROP TRIGGER tally_insert;
DROP TRIGGER tally_delete;
DROP TRIGGER tally_update;
DROP INDEX tasks_unretired;
ALTER TABLE tasks DROP COLUMN retired;
ALTER TABLE tasks ADD COLUMN owner        TEXT NOT NULL DEFAULT '';
ALTER TABLE tasks ADD COLUMN queue        TEXT NOT NULL DEFAULT '';
ALTER TABLE tasks ADD COLUMN dir          TEXT NOT NULL DEFAULT '';
ALTER TABLE tasks ADD COLUMN words        TEXT NOT NULL DEFAULT ''; -- what a search looks in
ALTER TABLE tasks ADD COLUMN first_class  TEXT NOT NULL DEFAULT ''; -- the verdict at first delivery
ALTER TABLE tasks ADD COLUMN applying     INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN failed       INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN shown        TEXT NOT NULL DEFAULT ''; -- the verdict that a person last read
ALTER TABLE tasks ADD COLUMN claim        TEXT NOT NULL DEFAULT ''; -- how far the apply got
ALTER TABLE tasks ADD COLUMN claim_detail TEXT NOT NULL DEFAULT '';

UPDATE bodies SET body = json_set(body, '$.keeps_log', json('true'), '$.origin', iif(body ->> 'log' IS NULL, 'temporal', 'starter'));
UPDATE bodies SET body = json_set(body, '$.result_inexact', json('true'))
	WHERE instr(body ->> 'result', '[masked]') OR instr(body ->> '$.outcome.detail', 'Its result is not kept');
UPDATE tasks SET first_class = class, applying = apply = 'pending' AND NOT waiting AND body ->> 'interrupted' IS NULL,
	failed = outcome NOT IN ('', 'succeeded', 'cancelled', 'ended') OR apply IN ('failed', 'unknown'),
	dir = coalesce(body ->> 'dir', ''), words = lower(id || ' ' || (body ->> 'title') || ' ' || coalesce(body ->> 'dir', ''))
	FROM bodies WHERE bodies.seq = tasks.seq;
` + tallyTriggers("first_class") + `

CREATE INDEX tasks_owner       ON tasks (owner, seq) WHERE owner != '';
CREATE INDEX tasks_owner_inbox ON tasks (owner, seq) WHERE owner != '' AND (noticed > read OR waiting);
CREATE INDEX tasks_updated     ON tasks (updated_at);
CREATE INDEX tasks_failed      ON tasks (seq) WHERE failed;

CREATE TABLE results (
	seq    INTEGER PRIMARY KEY REFERENCES tasks (seq) ON DELETE CASCADE,
	result BLOB NOT NULL
);

CREATE TABLE facet_values (
	task  TEXT NOT NULL,
	name  TEXT NOT NULL,
	at    INTEGER NOT NULL,
	value BLOB NOT NULL,
	PRIMARY KEY (task, name)
);

CREATE TABLE sessions (
	session    TEXT PRIMARY KEY,
	cleared    INTEGER NOT NULL,
	prompted   INTEGER NOT NULL,
	updated_at INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO sessions SELECT DISTINCT session, 0, 0, unixepoch() * 1000 FROM session_keys;

CREATE TABLE targets (
	name       TEXT PRIMARY KEY,
	version    INTEGER NOT NULL,
	writer     TEXT NOT NULL,
	written_at INTEGER NOT NULL,
	writing    TEXT NOT NULL,
	updated_at INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE wakes (
	task        TEXT NOT NULL,
	notice      TEXT NOT NULL,
	session     TEXT NOT NULL,
	message     TEXT NOT NULL,
	at          INTEGER NOT NULL,
	spent       INTEGER NOT NULL,
	over_budget INTEGER NOT NULL,
	body        TEXT NOT NULL,
	PRIMARY KEY (task, notice)
);
CREATE INDEX wakes_session ON wakes (session, at);
`, `
-- The last result of each check, so that listing them reads no history.
CREATE TABLE checks (
	name TEXT PRIMARY KEY,
	tree TEXT NOT NULL,
	seq  INTEGER NOT NULL REFERENCES tasks (seq) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX checks_seq  ON checks (seq);
CREATE INDEX checks_tree ON checks (tree, seq);

-- What a call has shown of its progress, and the rest of its state.
CREATE TABLE jobs (
	seq      INTEGER PRIMARY KEY REFERENCES tasks (seq) ON DELETE CASCADE,
	revision INTEGER NOT NULL,
	progress TEXT NOT NULL,
	body     TEXT NOT NULL
);

-- The jobs that have a slot, and those in line for one. The lowest place goes next.
CREATE TABLE slots (
	seq        INTEGER PRIMARY KEY REFERENCES tasks (seq) ON DELETE CASCADE,
	owner      TEXT NOT NULL,
	place      INTEGER NOT NULL,
	granted_at INTEGER NOT NULL
);
CREATE INDEX slots_owner   ON slots (owner, place);
CREATE INDEX slots_granted ON slots (place) WHERE granted_at != 0;

UPDATE tasks SET words = words || lower(' ' || coalesce(body ->> 'why', '') || ' ' || coalesce(body ->> '$.outcome.cause', ''))
	FROM bodies WHERE bodies.seq = tasks.seq;
`}

func migrate(ctx context.Context, db *sql.DB) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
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
	return tx.Commit()
}
