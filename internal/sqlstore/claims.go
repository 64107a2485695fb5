package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// Target implements store.Claims.
func (s *Store) Target(ctx context.Context, name string) (store.Target, error) {
	target, err := first(collect(ctx, s, func(rows *sql.Rows, t *store.Target) error {
		return rows.Scan(&t.Version, &t.Writer, &t.WrittenAt, &t.Writing)
	}, "SELECT version, writer, written_at, writing FROM targets WHERE name = $1", asName(name)))
	target.Name = name
	return target, err
}

// Claim implements store.Claims.
func (s *Store) Claim(ctx context.Context, t task.Task) (store.Claim, error) {
	return first(collect(ctx, s, func(rows *sql.Rows, c *store.Claim) error { return rows.Scan(&c.State, &c.Detail) },
		"SELECT claim, claim_detail FROM tasks WHERE id = $1 AND created_at = $2 "+s.db.AwaitWriters, t.ID, t.CreatedAt.UnixMilli()))
}

// A new target's version starts from the clock, so that one that expired and is
// used again never repeats a version that some task has as its baseline.
func firstVersion() int64 { return time.Now().UnixMicro() }

// BeginApply implements store.Claims.
func (s *Store) BeginApply(ctx context.Context, t task.Task, targets []store.Target) error {
	return s.write(ctx, s.db.Durable, beginApply(t, targets)...)
}

func beginApply(t task.Task, targets []store.Target) []change {
	changes := []change{do("UPDATE tasks SET claim = 'pending' WHERE id = $1 AND created_at = $2 AND claim = '' AND applying",
		t.ID, t.CreatedAt.UnixMilli()).mustChangeARow(store.ErrNotClaimed)}
	for _, target := range targets {
		// An apply that is still noted as under way has died, and may have written.
		changes = append(changes, do(`
			INSERT INTO targets (name, version, writer, written_at, writing, updated_at) VALUES ($1, $2, '', 0, $3, $4)
			ON CONFLICT (name) DO UPDATE SET version = targets.version + 1, writing = excluded.writing, updated_at = excluded.updated_at,
				writer = CASE targets.writing WHEN '' THEN targets.writer ELSE targets.writing END,
				written_at = CASE targets.writing WHEN '' THEN targets.written_at ELSE targets.version END
			WHERE targets.version = $5`, asName(target.Name), firstVersion(), t.ID, now(), target.Version).mustChangeARow(store.ErrNotClaimed))
	}
	return changes
}

// EndApply implements store.Claims.
func (s *Store) EndApply(ctx context.Context, t task.Task, end store.Claim) error {
	return s.write(ctx, s.db.Durable, endApply(t, end)...)
}

func endApply(t task.Task, end store.Claim) []change {
	changes := []change{do("UPDATE tasks SET claim = $1, claim_detail = $2 WHERE id = $3 AND created_at = $4",
		end.State, asText(end.Detail), t.ID, t.CreatedAt.UnixMilli())}
	for _, name := range t.Targets() {
		if end == (store.Claim{}) {
			changes = append(changes, do("UPDATE targets SET version = version + 1, writing = '' WHERE name = $1 AND writing = $2", asName(name), t.ID))
			continue
		}
		changes = append(changes, do(`
			INSERT INTO targets (name, version, writer, written_at, writing, updated_at) VALUES ($1, $2, $3, $2, '', $4)
			ON CONFLICT (name) DO UPDATE SET version = targets.version + 1, written_at = targets.version + 1, writer = excluded.writer,
				writing = CASE targets.writing WHEN excluded.writer THEN '' ELSE targets.writing END, updated_at = excluded.updated_at`,
			asName(name), firstVersion(), t.ID, now()))
	}
	return changes
}

// ClaimApplied begins and ends an apply in a transaction of the caller's, whose statements exec runs.
func ClaimApplied(t task.Task, targets []store.Target, exec func(query string, args ...any) (rows int64, err error)) error {
	for _, c := range append(beginApply(t, targets), endApply(t, store.Claim{State: task.ApplyApplied})...) {
		rows, err := exec(c.query, c.args...)
		if err != nil {
			return fmt.Errorf("claim the apply: %w", err)
		}
		if rows == 0 && c.orElse != nil {
			return c.orElse
		}
	}
	return nil
}
