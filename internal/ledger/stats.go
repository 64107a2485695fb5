package ledger

import (
	"database/sql"
	"time"

	"github.com/rouse/rouse/task"
)

// Stats counts, by kind, the verdicts and decisions of the tasks created since a time, or of all for the zero time.
func (l *Ledger) Stats(since time.Time) (task.Stats, error) {
	counts, args := "tallies", []any{}
	if !since.IsZero() {
		counts, args = "(SELECT *, 1 AS n FROM tasks INDEXED BY tasks_created WHERE created_at >= ?)", []any{since.UnixMilli()}
	}
	kinds, err := collect(l, func(rows *sql.Rows, k *task.KindStats) error {
		return rows.Scan(&k.Kind, &k.Completions, &k.Applicable, &k.Advisory, &k.Discard, &k.Accepted, &k.Dismissed, &k.Waiting)
	}, `
		SELECT kind, sum(n), sum(n * (class = 'applicable')), sum(n * (class = 'advisory')), sum(n * (class = 'discard')),
			sum(n * (decided AND apply IN ('applied', 'failed', 'unknown'))), sum(n * (apply = 'dismissed')), sum(n * waiting)
		FROM `+counts+` WHERE class != '' AND n > 0 AND kind != ? GROUP BY kind ORDER BY kind`, append(args, task.DoctorKind)...)
	stats := task.Stats{Kinds: kinds}
	for _, kind := range kinds {
		stats.Add(kind.Tally)
	}
	return stats, err
}
