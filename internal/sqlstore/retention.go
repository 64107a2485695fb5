package sqlstore

import (
	"context"
	"time"

	"github.com/rouse/rouse/task"
)

// wakeMemory is far longer than the hour that a budget looks back, and than a wake is tried for.
const wakeMemory = 48 * time.Hour

// Expired implements store.Retention.
func (s *Store) Expired(ctx context.Context, cutoff time.Time, limit int) ([]task.ID, error) {
	return column[task.ID](ctx, s, `
		SELECT id FROM tasks AS t WHERE created_at < $1 AND updated_at < $1 AND state = 'done' AND NOT waiting AND noticed <= read
		AND (key = '' OR NOT EXISTS (SELECT 1 FROM tasks AS older WHERE older.key != '' AND older.scope = t.scope AND older.key = t.key
			AND older.owner = t.owner
			AND older.seq < t.seq AND (older.waiting OR older.state != 'done')))
		ORDER BY created_at LIMIT $2`, cutoff.UnixMilli(), limit)
}

// Overdue implements store.Retention.
func (s *Store) Overdue(ctx context.Context, cutoff time.Time, limit int) ([]task.ID, error) {
	return column[task.ID](ctx, s, "SELECT id FROM tasks "+s.db.UseIndex("tasks_owner_inbox")+
		" WHERE owner != '' AND (noticed > read OR waiting) AND state = 'done' AND updated_at < $1 ORDER BY seq LIMIT $2", cutoff.UnixMilli(), limit)
}

// Delete implements store.Retention. A task's wakes stay for a while, since they count against its session's budget.
func (s *Store) Delete(ctx context.Context, id task.ID) error {
	owner, err := first(column[task.Owner](ctx, s, "SELECT owner FROM tasks WHERE id = $1", id))
	if err != nil {
		return err
	}
	return s.writeAbout(ctx, append(ownerTopics(owner), Topic(id)), s.db.Relaxed,
		do("DELETE FROM facet_values WHERE task IN (SELECT id FROM tasks WHERE id = $1 AND state = 'done')", id),
		do("DELETE FROM tasks WHERE id = $1 AND state = 'done'", id))
}

// DeleteOwned implements store.Retention.
func (s *Store) DeleteOwned(ctx context.Context, owner task.Owner, sessions []task.SessionID) error {
	changes := []change{
		do("DELETE FROM targets WHERE name >= $1 AND name < $2", owner.TargetPrefix(), owner.TargetPrefix()+"\x7f"),
		do("DELETE FROM wakes WHERE task IN (SELECT id FROM tasks WHERE owner != '' AND owner = $1)", owner),
	}
	for _, session := range sessions {
		for _, table := range []string{"session_keys", "sessions", "wakes"} {
			changes = append(changes, do("DELETE FROM "+table+
				" WHERE session = $1 AND NOT EXISTS (SELECT 1 FROM tasks WHERE session != '' AND session = $1 AND owner != $2)", session, owner))
		}
	}
	return s.write(ctx, s.db.Durable, changes...)
}

// Shrink implements store.Retention. A session stays for as long as any task of
// it does, since a verdict is checked again whenever it is read.
func (s *Store) Shrink(ctx context.Context, cutoff time.Time) error {
	const unused = "SELECT session FROM sessions WHERE updated_at < $1 AND NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.session != '' AND tasks.session = sessions.session)"
	before := cutoff.UnixMilli()
	err := s.write(ctx, s.db.Relaxed,
		do("DELETE FROM session_keys WHERE session IN ("+unused+")", before),
		do("DELETE FROM sessions WHERE session IN ("+unused+")", before),
		// These are the values of dispatches that were refused.
		do("DELETE FROM facet_values WHERE at < $1 AND NOT EXISTS (SELECT 1 FROM tasks WHERE id = task)", before),
		do("DELETE FROM wakes WHERE at < $1", time.Now().Add(-wakeMemory).UnixMicro()),
		// A write matters to each task that was dispatched before it and may still apply.
		do(`DELETE FROM targets WHERE updated_at < $1 AND writing = ''
			AND updated_at < (SELECT coalesce(min(created_at), $1) FROM tasks WHERE waiting)
			AND updated_at < (SELECT coalesce(min(created_at), $1) FROM tasks WHERE state != 'done')`, before))
	if err != nil {
		return err
	}
	return s.db.Reclaim(ctx)
}
