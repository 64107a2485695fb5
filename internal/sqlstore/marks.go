package sqlstore

import (
	"context"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// MarkRead implements store.Marks.
func (s *Store) MarkRead(ctx context.Context, t task.Task) error {
	return s.writeAbout(ctx, ownerTopics(t.Owner), s.db.Relaxed, do("UPDATE tasks SET read = $1 WHERE id = $2 AND read < $1", t.NewsCount(), t.ID))
}

// MarkUnread implements store.Marks.
func (s *Store) MarkUnread(ctx context.Context, id task.ID) error {
	return s.write(ctx, s.db.Relaxed, do("UPDATE tasks SET read = 0 WHERE id = $1", id))
}

// MarkAllRead implements store.Marks.
func (s *Store) MarkAllRead(ctx context.Context, owner task.Owner) error {
	picked := selectionOf(task.Filter{Inbox: true, Owner: owner})
	return s.writeAbout(ctx, ownerTopics(owner), s.db.Relaxed, do("UPDATE tasks SET read = noticed WHERE read < noticed AND seq IN (SELECT seq"+s.from(picked)+")", picked.args...))
}

// MarkSessionHas implements store.Marks.
func (s *Store) MarkSessionHas(ctx context.Context, id task.ID) error {
	return s.writeAbout(ctx, []Topic{Topic(id)}, s.db.Durable, do("UPDATE tasks SET session_has = TRUE WHERE id = $1 AND NOT session_has", id))
}

// UnmarkSessionHas implements store.Marks.
func (s *Store) UnmarkSessionHas(ctx context.Context, id task.ID) error {
	return s.writeAbout(ctx, []Topic{Topic(id)}, s.db.Durable, do("UPDATE tasks SET session_has = FALSE WHERE id = $1 AND session_has", id))
}

// HasReceipt implements store.Marks.
func (s *Store) HasReceipt(ctx context.Context, r store.Receipt) (bool, error) {
	return first(column[bool](ctx, s, "SELECT TRUE FROM receipts WHERE task = $1 AND notice = $2 AND channel = $3", r.Task, r.Notice, r.Channel))
}

// AddReceipt implements store.Marks.
func (s *Store) AddReceipt(ctx context.Context, r store.Receipt) error {
	return s.write(ctx, s.db.Relaxed, do(`
		INSERT INTO receipts (task, notice, channel) SELECT id, CAST($2 AS TEXT), CAST($3 AS TEXT) FROM tasks WHERE id = $1
		ON CONFLICT DO NOTHING`, r.Task, r.Notice, r.Channel))
}
