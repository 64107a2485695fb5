package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// Session implements store.Sessions.
func (s *Store) Session(ctx context.Context, id task.SessionID) (store.Session, error) {
	return first(collect(ctx, s, func(rows *sql.Rows, session *store.Session) error {
		var cleared, prompted int64
		err := rows.Scan(&cleared, &prompted)
		*session = store.Session{Cleared: timeOf(cleared), Prompted: timeOf(prompted)}
		return err
	}, "SELECT cleared, prompted FROM sessions WHERE session = $1", id))
}

// A session's times are stored in nanoseconds, with 0 for never.
func timeOf(nanoseconds int64) time.Time {
	if nanoseconds == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanoseconds).UTC()
}

func nanosecondsOf(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

// Keys implements store.Sessions.
func (s *Store) Keys(ctx context.Context, id task.SessionID, names ...string) (map[string]string, error) {
	query, args := "SELECT key, value FROM session_keys WHERE session = $1", []any{id}
	if len(names) == 1 {
		query, args = query+" AND key = $2", append(args, names[0])
	}
	pairs, err := collect(ctx, s, func(rows *sql.Rows, pair *[2]string) error { return rows.Scan(&pair[0], &pair[1]) }, query, args...)
	keys := map[string]string{}
	for _, pair := range pairs {
		if len(names) == 0 || slices.Contains(names, pair[0]) {
			keys[pair[0]] = pair[1]
		}
	}
	return keys, err
}

// ChangeSession implements store.Sessions. The session's row comes first, so that two changes take turns.
func (s *Store) ChangeSession(ctx context.Context, id task.SessionID, c store.SessionChange) error {
	changes := []change{do(`
		INSERT INTO sessions (session, cleared, prompted, updated_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (session) DO UPDATE SET updated_at = excluded.updated_at,
			cleared = coalesce(nullif(excluded.cleared, 0), sessions.cleared),
			prompted = coalesce(nullif(excluded.prompted, 0), sessions.prompted)`,
		id, nanosecondsOf(c.Cleared), nanosecondsOf(c.Prompted), now())}
	for _, key := range c.Unset {
		changes = append(changes, do("DELETE FROM session_keys WHERE session = $1 AND key = $2", id, asText(key)))
	}
	for _, key := range slices.Sorted(maps.Keys(c.Set)) {
		changes = append(changes, do(`
			INSERT INTO session_keys (session, key, value) VALUES ($1, $2, $3)
			ON CONFLICT (session, key) DO UPDATE SET value = excluded.value`, id, key, append([]byte{}, c.Set[key]...)))
	}
	if len(c.Set) > 0 {
		tooMany := task.Refuse(fmt.Errorf("session %s would be over the limit of %d keys: unset some", id, store.MaxSessionKeys))
		changes = append(changes, do(`
			UPDATE sessions SET updated_at = updated_at
			WHERE session = $1 AND (SELECT count(*) FROM session_keys WHERE session = $1) <= $2`, id, store.MaxSessionKeys).mustChangeARow(tooMany))
	}
	return s.write(ctx, s.db.Durable, changes...)
}
