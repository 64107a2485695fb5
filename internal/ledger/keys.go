package ledger

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/rouse/rouse/task"
)

// MaxSessionKeys is the limit on keys in one session.
const MaxSessionKeys = 1000

// ChangeKeys sets and unsets keys, all or none.
func (l *Ledger) ChangeKeys(ctx context.Context, session task.SessionID, set map[string]string, unset []string) error {
	return l.transact(ctx, l.durable, func(tx *sql.Tx) error {
		for _, key := range unset {
			if _, err := tx.ExecContext(ctx, "DELETE FROM session_keys WHERE session = ? AND key = ?", session, key); err != nil {
				return err
			}
		}
		for key, value := range set {
			if _, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO session_keys VALUES (?, ?, ?)", session, key, value); err != nil {
				return err
			}
		}
		var keys int
		if err := tx.QueryRowContext(ctx, "SELECT count(*) FROM session_keys WHERE session = ?", session).Scan(&keys); err != nil {
			return err
		}
		if keys > MaxSessionKeys {
			return task.Refuse(fmt.Errorf("session %s would have %d keys, over the limit of %d: unset some", session, keys, MaxSessionKeys))
		}
		return nil
	})
}

// Key returns one key's value, and whether it is set.
func (l *Ledger) Key(session task.SessionID, key string) (string, bool, error) {
	values, err := column[string](l, "SELECT value FROM session_keys WHERE session = ? AND key = ?", session, key)
	value, err := first(values, err)
	return value, len(values) > 0, err
}

// Keys returns all of a session's keys.
func (l *Ledger) Keys(session task.SessionID) (map[string]string, error) {
	pairs, err := collect(l, func(rows *sql.Rows, pair *[2]string) error { return rows.Scan(&pair[0], &pair[1]) },
		"SELECT key, value FROM session_keys WHERE session = ?", session)
	keys := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		keys[pair[0]] = pair[1]
	}
	return keys, err
}
