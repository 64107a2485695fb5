package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// Job implements store.Jobs.
func (s *Store) Job(ctx context.Context, t task.Task) (store.Job, error) {
	return first(collect(ctx, s, func(rows *sql.Rows, job *store.Job) error {
		var progress, body sql.RawBytes
		if err := rows.Scan(&job.Revision, &progress, &body); err != nil {
			return err
		}
		return errors.Join(json.Unmarshal(progress, &job.Progress), json.Unmarshal(body, job))
	}, "SELECT jobs.revision, progress, body FROM tasks JOIN jobs USING (seq) WHERE id = $1 AND created_at = $2", t.ID, t.CreatedAt.UnixMilli()))
}

// PutJob implements store.Jobs.
func (s *Store) PutJob(ctx context.Context, t task.Task, job store.Job, result []byte) (bool, error) {
	progress, progressErr := json.Marshal(job.Progress)
	body, err := json.Marshal(job)
	if err = errors.Join(err, progressErr); err != nil {
		return false, err
	}
	changes := []change{do(`
		INSERT INTO jobs (seq, revision, progress, body) SELECT seq, CAST($3 AS BIGINT) + 1, CAST($4 AS TEXT), CAST($5 AS TEXT) FROM tasks WHERE id = $1 AND created_at = $2
		ON CONFLICT (seq) DO UPDATE SET revision = excluded.revision, progress = excluded.progress, body = excluded.body WHERE jobs.revision = $3`,
		t.ID, t.CreatedAt.UnixMilli(), job.Revision, string(progress), string(body)).mustChangeARow(errOutdated)}
	if result != nil {
		changes = append(changes, putResult(t, result))
	}
	return unlessOutdated(s.writeAbout(ctx, topicsOf(t), s.db.Durable, changes...))
}
