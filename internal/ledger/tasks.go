package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

const upsertTask = `
	INSERT INTO tasks (id, revision, created_at, session, scope, key, kind, state, outcome, class, apply, waiting, decided, updated_at)
	VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
	ON CONFLICT (id) DO UPDATE SET revision = excluded.revision, state = excluded.state, outcome = excluded.outcome,
		class = excluded.class, apply = excluded.apply, waiting = excluded.waiting, decided = excluded.decided,
		updated_at = excluded.updated_at, retired = 0
	WHERE excluded.revision >= revision AND (excluded.revision > revision OR state != 'done')`

// Record stores a task, unless a later revision is there, and reports whether it did.
func (l *Ledger) Record(t task.Task) (bool, error) {
	body, err := json.Marshal(t)
	if err != nil {
		return false, err
	}
	var outcome task.OutcomeKind
	var class envelope.Class
	var apply task.Apply
	if t.Outcome != nil {
		outcome = t.Outcome.Kind
	}
	if t.Verdict != nil {
		class = t.Verdict.Class
	}
	if t.Apply != nil {
		apply = *t.Apply
	}
	db := l.relaxed
	if t.Revision == 0 {
		// No workflow exists yet to write this one again.
		db = l.durable
	}
	row, rowErr := db.prepared(upsertTask)
	text, textErr := db.prepared("INSERT OR REPLACE INTO bodies SELECT seq, ? FROM tasks WHERE id = ?")
	if err := errors.Join(rowErr, textErr); err != nil {
		return false, fmt.Errorf("record task %s: %w", t.ID, err)
	}
	var stored int64
	err = l.transact(context.Background(), db, func(tx *sql.Tx) error {
		result, err := tx.Stmt(row).Exec(
			t.ID, t.Revision, t.CreatedAt.UnixMilli(), t.Session, t.Scope(), t.Contract.Key, t.Contract.Kind, t.State, outcome, class,
			apply.State, t.AwaitsDecision(), apply.Decisions > 0, time.Now().UnixMilli())
		if err == nil {
			stored, err = result.RowsAffected()
		}
		if stored > 0 {
			_, err = tx.Stmt(text).Exec(string(body), t.ID)
		}
		return err
	})
	if err != nil {
		return false, fmt.Errorf("record task %s: %w", t.ID, err)
	}
	return stored > 0, nil
}

func scanTask(rows *sql.Rows, t *task.Task) error {
	var body sql.RawBytes
	if err := rows.Scan(&body); err != nil {
		return err
	}
	return json.Unmarshal(body, t)
}

// Get returns the task with exactly this ID.
func (l *Ledger) Get(id task.ID) (task.Task, error) {
	t, err := first(collect(l, scanTask, "SELECT body FROM tasks JOIN bodies USING (seq) WHERE id = ?", id))
	if err == nil && t.ID == "" {
		err = fmt.Errorf("%w: %s", task.ErrNotFound, id)
	}
	return t, err
}

// Resolve returns the ID that is, or alone starts with, prefix.
func (l *Ledger) Resolve(prefix string) (task.ID, error) {
	const shown = 5
	ids, err := column[string](l, "SELECT id FROM tasks WHERE id >= ?1 AND id < ?1 || char(127) ORDER BY id LIMIT ?2", prefix, shown)
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0 || prefix == "":
		return "", fmt.Errorf("%w: %.80q; `starter list` shows the tasks", task.ErrNotFound, prefix)
	case len(ids) > 1 && ids[0] != prefix:
		return "", task.Refuse(fmt.Errorf("%q fits more than one task (%s): give more of the ID", prefix, strings.Join(ids, ", ")))
	}
	return task.ID(ids[0]), nil
}

// Successor returns the first task after t with the same key in the same scope, or "".
func (l *Ledger) Successor(t task.Task) (task.ID, error) {
	return first(column[task.ID](l, `
		SELECT id FROM tasks WHERE key != '' AND scope = ? AND key = ? AND seq > (SELECT seq FROM tasks WHERE id = ?)
		ORDER BY seq LIMIT 1`, t.Scope(), t.Contract.Key, t.ID))
}

// Unretired lists finished tasks whose saved environment is still to be deleted.
func (l *Ledger) Unretired() ([]task.ID, error) {
	return column[task.ID](l, "SELECT id FROM tasks WHERE state = 'done' AND NOT waiting AND NOT retired")
}

// MarkRetired notes that a task's saved environment is gone.
func (l *Ledger) MarkRetired(id task.ID) error {
	return l.exec(l.relaxed, "UPDATE tasks SET retired = 1 WHERE id = ? AND state = 'done'", id)
}

// Expired lists up to limit tasks that nobody needs and that last changed
// before cutoff. An unread result, a waiting one, and a task whose key still
// discards one of those, are never among them.
func (l *Ledger) Expired(cutoff time.Time, limit int) ([]task.ID, error) {
	return column[task.ID](l, `
		SELECT id FROM tasks t WHERE state = 'done' AND NOT waiting AND noticed <= read AND updated_at < ?
		AND (key = '' OR NOT EXISTS (SELECT 1 FROM tasks older WHERE older.key != '' AND older.scope = t.scope AND older.key = t.key
			AND older.seq < t.seq AND (older.waiting OR older.state != 'done')))
		ORDER BY seq LIMIT ?`, cutoff.UnixMilli(), limit)
}

// Delete removes a task with its receipts.
func (l *Ledger) Delete(id task.ID) error {
	return l.exec(l.relaxed, "DELETE FROM tasks WHERE id = ?", id)
}

// Sessions lists the sessions that have tasks.
func (l *Ledger) Sessions() ([]task.SessionID, error) {
	return column[task.SessionID](l, "SELECT DISTINCT session FROM tasks WHERE session != ''")
}
