package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// PutWakes implements store.Wakes.
func (s *Store) PutWakes(ctx context.Context, wakes ...store.Wake) error {
	var changes []change
	for _, wake := range wakes {
		body, err := json.Marshal(wake)
		if err != nil {
			return err
		}
		spent := wake.State != task.WakeFailed && wake.State != task.WakeSkipped
		changes = append(changes, do(`
			INSERT INTO wakes (task, notice, session, message, at, spent, over_budget, body) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT (task, notice) DO UPDATE SET message = excluded.message, at = excluded.at, spent = excluded.spent,
				over_budget = excluded.over_budget, body = excluded.body`,
			wake.Task, wake.Notice, wake.Session, wake.Message, wake.At.UnixMicro(), spent, wake.OverBudget, string(body)))
	}
	err := s.write(ctx, s.db.Relaxed, changes...)
	for _, wake := range wakes {
		s.tell(Topic(wake.Task))
	}
	return err
}

// Wake implements store.Wakes.
func (s *Store) Wake(ctx context.Context, id task.ID, notice string) (wake store.Wake, err error) {
	body, err := first(column[[]byte](ctx, s, "SELECT body FROM wakes WHERE task = $1 AND notice = $2", id, notice))
	if len(body) > 0 {
		err = json.Unmarshal(body, &wake)
	}
	return wake, err
}

// Budget implements store.Wakes.
func (s *Store) Budget(ctx context.Context, session task.SessionID, since time.Time) (store.Budget, error) {
	return first(collect(ctx, s, func(rows *sql.Rows, b *store.Budget) error { return rows.Scan(&b.Messages, &b.Told) }, `
		SELECT count(DISTINCT message) FILTER (WHERE spent),
			coalesce(max(at) FILTER (WHERE over_budget), 0) > coalesce(max(at) FILTER (WHERE spent), 0)
		FROM wakes WHERE session = $1 AND at >= $2`, session, since.UnixMicro()))
}
