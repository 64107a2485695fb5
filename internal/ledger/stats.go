package ledger

import (
	"database/sql"
	"time"

	"github.com/rouse/rouse/task"
)

// Stats counts the verdicts and decisions of the tasks created since a time, by kind.
func (l *Ledger) Stats(since time.Time) (task.Stats, error) {
	kinds, err := collect(l, func(rows *sql.Rows, k *task.KindStats) error {
		return rows.Scan(&k.Kind, &k.Completions, &k.Applicable, &k.Advisory, &k.Discard, &k.Accepted, &k.Dismissed, &k.Waiting)
	}, `
		SELECT kind, count(*), sum(class = 'applicable'), sum(class = 'advisory'), sum(class = 'discard'),
			sum(decided AND apply IN ('applied', 'failed', 'unknown')), sum(apply = 'dismissed'), sum(waiting)
		FROM tasks WHERE class != '' AND created_at >= ? GROUP BY kind ORDER BY kind`, since.UnixMilli())
	stats := task.Stats{Kinds: kinds}
	for _, kind := range kinds {
		stats.Add(kind.Tally)
	}
	return stats, err
}
