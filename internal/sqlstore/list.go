package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/rouse/rouse/task"
)

// selection is the tasks that pass a filter, as SQL.
type selection struct {
	conditions []string
	args       []any
	index      string
}

// narrow adds a condition, with ? for each value. The first condition that has
// an index picks it, since SQLite knows nothing of the data.
func (s *selection) narrow(wanted bool, index, condition string, values ...any) {
	if !wanted {
		return
	}
	for _, value := range values {
		condition = strings.Replace(condition, "?", s.bind(value), 1)
	}
	s.conditions, s.index = append(s.conditions, condition), cmp.Or(s.index, index)
}

func (s *selection) bind(value any) string {
	s.args = append(s.args, value)
	return "$" + strconv.Itoa(len(s.args))
}

// selectionOf lists the rarest conditions first. Each repeats the condition of its partial index.
func selectionOf(f task.Filter) *selection {
	const inInbox = "(noticed > read OR waiting)"
	s := &selection{conditions: []string{"TRUE"}}
	owned, dir := f.Owner != "", strings.TrimSuffix(asText(f.Dir), "/")
	s.narrow(owned && (f.Inbox || f.Waiting || f.Unread), "tasks_owner_inbox", inInbox)
	s.narrow(f.Open || (f.State != "" && f.State != task.Done), "tasks_open", "state != 'done'")
	s.narrow(f.Waiting, "tasks_waiting", "waiting")
	s.narrow(f.Unseen && f.Session != "", "tasks_unseen", "TRUE")
	s.narrow(f.Session != "", "tasks_session", "session != '' AND session = ?", asText(string(f.Session)))
	s.narrow(owned, "tasks_owner", "owner != '' AND owner = ?", asText(string(f.Owner)))
	s.narrow(f.Owned, "tasks_owner", "owner != ''")
	s.narrow(f.Inbox, "tasks_inbox", inInbox)
	s.narrow(f.Unread, "tasks_inbox", inInbox+" AND NOT waiting")
	s.narrow(f.Failed, "tasks_failed", "failed")
	s.narrow(f.Outcome != "", "tasks_outcome", "outcome = ?", f.Outcome)
	s.narrow(f.Verdict != "", "tasks_class", "class = ?", f.Verdict)
	s.narrow(f.NoSession, "", "session = ''")
	s.narrow(f.Unseen, "", "NOT session_has")
	s.narrow(f.State != "", "", "state = ?", f.State)
	// The character 0 follows the slash.
	s.narrow(f.Dir != "", "", "(dir = ? OR (dir >= ? AND dir < ?))", dir, dir+"/", dir+"0")
	for word := range strings.FieldsSeq(strings.ToLower(asText(f.Text))) {
		s.narrow(true, "", `words LIKE ? ESCAPE '!'`, "%"+likeEscaper.Replace(word)+"%")
	}
	place := "seq"
	if f.ByChange {
		place = "updated_at, seq"
	}
	// An owner must not learn from the answer that another's task exists.
	s.narrow(f.Before != "", "", "("+place+") < (SELECT "+place+" FROM tasks WHERE id = ? AND ? IN ('', owner))", asText(string(f.Before)), asText(string(f.Owner)))
	s.narrow(f.Since > 0, "", "created_at >= ?", time.Now().Add(-f.Since.Std()).UnixMilli())
	return s
}

var likeEscaper = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")

func (s *Store) from(picked *selection) string {
	hint := ""
	if picked.index != "" {
		hint = s.db.UseIndex(picked.index)
	}
	return " FROM tasks " + hint + " WHERE " + strings.Join(picked.conditions, " AND ")
}

// List implements store.Records.
func (s *Store) List(ctx context.Context, f task.Filter) ([]task.Task, error) {
	picked := selectionOf(f)
	order := " ORDER BY seq DESC"
	if f.ByChange {
		order = " ORDER BY updated_at DESC, seq DESC"
	}
	newest := "SELECT seq" + s.from(picked) + order + " LIMIT " + picked.bind(cmp.Or(f.Limit, math.MaxInt32))
	return collect(ctx, s, scanTask, selectTasks+"WHERE seq IN ("+newest+")"+order, picked.args...)
}

// Count implements store.Records.
func (s *Store) Count(ctx context.Context, f task.Filter) (int, error) {
	if f.Limit, f.AllOwners = 0, false; f == (task.Filter{Inbox: true}) {
		// An inbox that nobody clears grows with history, and its tallies do not.
		return first(column[int](ctx, s, "SELECT coalesce(sum(n), 0) FROM tallies WHERE unread OR waiting"))
	}
	picked := selectionOf(f)
	return first(column[int](ctx, s, "SELECT count(*)"+s.from(picked), picked.args...))
}

// Stats implements store.Records.
func (s *Store) Stats(ctx context.Context, since time.Time) (task.Stats, error) {
	counts, args := "tallies", []any{task.DoctorKind}
	if !since.IsZero() {
		counts = "(SELECT kind, first_class AS class, apply, waiting, decided, 1 AS n FROM tasks " + s.db.UseIndex("tasks_created") + " WHERE created_at >= $2) AS recent"
		args = append(args, since.UnixMilli())
	}
	sums := []string{"sum(n)"}
	for _, condition := range []string{
		"class = 'applicable'", "class = 'advisory'", "class = 'discard'",
		"decided AND apply IN ('applied', 'failed', 'unknown')", "apply = 'dismissed'", "waiting",
	} {
		sums = append(sums, "coalesce(sum(n) FILTER (WHERE "+condition+"), 0)")
	}
	kinds, err := collect(ctx, s, func(rows *sql.Rows, k *task.KindStats) error {
		return rows.Scan(&k.Kind, &k.Completions, &k.Applicable, &k.Advisory, &k.Discard, &k.Accepted, &k.Dismissed, &k.Waiting)
	}, "SELECT kind, "+strings.Join(sums, ", ")+" FROM "+counts+" WHERE class != '' AND n > 0 AND kind != $1 GROUP BY kind ORDER BY kind", args...)
	stats := task.Stats{Kinds: kinds}
	for _, kind := range kinds {
		stats.Add(kind.Tally)
	}
	return stats, err
}
