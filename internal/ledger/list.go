package ledger

import (
	"cmp"
	"strings"
	"time"

	"github.com/rouse/rouse/task"
)

// List returns the tasks that pass a filter, newest first.
func (l *Ledger) List(f task.Filter) ([]task.Task, error) {
	where, args, index := []string{"1"}, []any{}, ""
	// SQLite knows nothing of the data, so the first condition that has an index
	// names it. They come rarest first, and repeat their partial index's condition.
	narrow := func(wanted bool, by, condition string, values ...any) {
		if wanted {
			where, args, index = append(where, condition), append(args, values...), cmp.Or(index, by)
		}
	}
	narrow(f.Open || (f.State != "" && f.State != task.Done), "tasks_open", "state != 'done'")
	narrow(f.Waiting, "tasks_waiting", "waiting")
	narrow(f.Session != "", "tasks_session", "session != '' AND session = ?", f.Session)
	narrow(f.Inbox, "tasks_inbox", "(noticed > read OR waiting)")
	narrow(f.Outcome != "", "tasks_outcome", "outcome = ?", f.Outcome)
	narrow(f.Verdict != "", "tasks_class", "class = ?", f.Verdict)
	narrow(f.State != "", "", "state = ?", f.State)
	narrow(f.Before != "", "", "seq < (SELECT seq FROM tasks WHERE id = ?)", f.Before)
	narrow(f.Since > 0, "", "created_at >= ?", time.Now().Add(-f.Since.Std()).UnixMilli())
	if index != "" {
		index = "INDEXED BY " + index
	}
	picked := "SELECT seq FROM tasks " + index + " WHERE " + strings.Join(where, " AND ") + " ORDER BY seq DESC LIMIT ?"
	return collect(l, scanTask, "SELECT body FROM bodies WHERE seq IN ("+picked+") ORDER BY seq DESC", append(args, cmp.Or(f.Limit, -1))...)
}
