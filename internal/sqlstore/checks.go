package sqlstore

import (
	"context"

	"github.com/rouse/rouse/task"
)

// noteCheck makes a task the last result of its check, unless one that was dispatched later has a result too.
func noteCheck(t task.Task, name string) change {
	return do(`INSERT INTO checks (name, tree, seq) SELECT $1, $2, seq FROM tasks WHERE id = $3
		ON CONFLICT (name) DO UPDATE SET seq = excluded.seq WHERE checks.seq < excluded.seq`, name, asText(t.Checkout.Tree), t.ID)
}

// LatestChecks returns, newest first, the last result of each check in a work tree, or in all for "".
// It needs Database.KeepsChecks.
func (s *Store) LatestChecks(ctx context.Context, tree string, limit int) ([]task.Task, error) {
	picked := &selection{}
	where := ""
	if tree != "" {
		where = "WHERE tree = " + picked.bind(asText(tree))
	}
	newest := "SELECT seq FROM checks " + where + " ORDER BY seq DESC LIMIT " + picked.bind(limit)
	return collect(ctx, s, scanTask, selectTasks+"WHERE seq IN ("+newest+") ORDER BY seq DESC", picked.args...)
}
