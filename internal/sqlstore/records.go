package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

const (
	insertTask = `
		INSERT INTO tasks (id, revision, created_at, updated_at, session, scope, key, kind, owner, queue, dir, words,
			state, outcome, class, first_class, apply, waiting, applying, decided, failed, noticed, session_has)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $15, $16, $17, $18, $19, $20, $21, $22)
		ON CONFLICT (id) DO `
	updateTask = `UPDATE SET revision = excluded.revision, updated_at = excluded.updated_at, state = excluded.state, words = excluded.words,
			outcome = excluded.outcome, class = excluded.class, apply = excluded.apply, waiting = excluded.waiting,
			applying = excluded.applying, decided = excluded.decided, failed = excluded.failed, noticed = excluded.noticed,
			first_class = CASE tasks.first_class WHEN '' THEN excluded.class ELSE tasks.first_class END,
			session_has = tasks.session_has OR excluded.session_has
		WHERE tasks.revision <= $23 AND tasks.created_at = excluded.created_at`
	putBody = `INSERT INTO bodies (seq, body) SELECT seq, CAST($1 AS TEXT) FROM tasks WHERE id = $2 ON CONFLICT (seq) DO UPDATE SET body = excluded.body`

	selectTasks = "SELECT body, noticed > read, session_has, (SELECT progress FROM jobs WHERE jobs.seq = tasks.seq) FROM tasks JOIN bodies USING (seq) "
)

// Add implements store.Records.
func (s *Store) Add(ctx context.Context, t task.Task) error {
	return s.writeTask(ctx, s.db.Durable, t, do(insertTask+"NOTHING", columnsOf(t)...).mustChangeARow(store.ErrExists))
}

var errOutdated = errors.New("the store has a later record")

// Put implements store.Records.
func (s *Store) Put(ctx context.Context, t task.Task, base int) (bool, error) {
	db := s.db.Relaxed
	if t.Apply != nil || t.Call != nil || t.Interrupted != "" || (t.Outcome != nil && t.State != task.Done) {
		// Temporal's own files may lose their last commits in a power cut. A job's end, a decision, and what a call returned must not go with them.
		db = s.db.Durable
	}
	return unlessOutdated(s.writeTask(ctx, db, t, do(insertTask+updateTask, append(columnsOf(t), base)...).mustChangeARow(errOutdated)))
}

func unlessOutdated(err error) (stored bool, _ error) {
	if errors.Is(err, errOutdated) {
		return false, nil
	}
	return err == nil, err
}

func (s *Store) writeTask(ctx context.Context, db *sql.DB, t task.Task, row change) error {
	body, err := json.Marshal(t.Unmarked())
	if err != nil {
		return err
	}
	changes := []change{row, do(putBody, string(body), t.ID)}
	if name := t.CheckName(); name != "" && s.db.KeepsChecks {
		changes = append(changes, noteCheck(t, name))
	}
	if t.NeedsSlot && t.Outcome != nil {
		changes = append(changes, freeSlot(t))
		defer Changed(s, slotsTopic)
	}
	return s.writeAbout(ctx, topicsOf(t), db, changes...)
}

// writeAbout is write, and then tells those who watch the topics.
func (s *Store) writeAbout(ctx context.Context, topics []Topic, db *sql.DB, changes ...change) error {
	err := s.write(ctx, db, changes...)
	if err == nil {
		s.tell(topics...)
	}
	return err
}

// columnsOf copies out of a task what the queries need, in the order of insertTask.
func columnsOf(t task.Task) []any {
	var outcome task.OutcomeKind
	var class envelope.Class
	var apply task.Apply
	words := strings.Join([]string{string(t.ID), t.Title, t.Dir, t.Why}, " ")
	if t.Outcome != nil {
		outcome, words = t.Outcome.Kind, words+" "+t.Outcome.Cause
	}
	if t.Verdict != nil {
		class = t.Verdict.Class
	}
	if t.Apply != nil {
		apply = *t.Apply
	}
	return []any{
		t.ID, t.Revision, t.CreatedAt.UnixMilli(), now(), t.Session, asName(t.Scope()), t.Contract.Key, t.Contract.Kind, t.Owner, t.Queue,
		asText(t.Dir), strings.ToLower(asText(words)),
		t.State, outcome, class, apply.State, t.AwaitsDecision(), t.Applying() && t.Interrupted == "", apply.Decisions > 0, t.Failed(),
		len(t.Notices), t.Wake != nil && t.Wake.State == task.WakeAcknowledged,
	}
}

// asText makes a path, which may be any bytes, into text that every database takes.
func asText(path string) string { return strings.ReplaceAll(string([]rune(path)), "\x00", "") }

// maxNameBytes leaves room for a key and an owner in the 2,704 bytes of a PostgreSQL index entry.
const maxNameBytes = 2000

// asName is asText for a path that goes into an index, and is only compared for equality.
func asName(path string) string {
	if text := asText(path); len(text) <= maxNameBytes {
		return text
	}
	return string(envelope.Sum([]byte(path)))
}

func scanTask(rows *sql.Rows, t *task.Task) error {
	var body, progress sql.RawBytes
	if err := rows.Scan(&body, &t.Unread, &t.SessionHas, &progress); err != nil {
		return err
	}
	if progress != nil {
		if err := json.Unmarshal(progress, &t.Progress); err != nil {
			return err
		}
	}
	if err := json.Unmarshal(body, t); err != nil {
		return err
	}
	if t.SessionHas && t.Wake != nil && (t.Wake.State == task.WakeSent || t.Wake.State == task.WakeFailed) {
		t.Wake = &task.Wake{State: task.WakeAcknowledged}
	}
	return nil
}

// Get implements store.Records.
func (s *Store) Get(ctx context.Context, id task.ID) (task.Task, error) {
	t, err := first(collect(ctx, s, scanTask, selectTasks+"WHERE id = $1", asText(string(id))))
	if err == nil && t.ID == "" {
		err = fmt.Errorf("%w: %s", task.ErrNotFound, id)
	}
	return t, err
}

// IDs implements store.Records.
func (s *Store) IDs(ctx context.Context, prefix string, limit int) ([]task.ID, error) {
	prefix = asText(prefix)
	return column[task.ID](ctx, s, "SELECT id FROM tasks WHERE id >= $1 AND id < $2 ORDER BY id LIMIT $3", prefix, prefix+"\x7f", limit)
}

// Idle implements store.Records.
func (s *Store) Idle(ctx context.Context, queue string, since time.Time) ([]task.ID, error) {
	return column[task.ID](ctx, s, "SELECT id FROM tasks "+s.db.UseIndex("tasks_open")+
		" WHERE state != 'done' AND queue IN ('', $1) AND updated_at <= $2 ORDER BY seq", queue, since.UnixMilli())
}

const sameKey = "SELECT id FROM tasks WHERE key != '' AND scope = $1 AND key = $2 AND owner = $4 AND "

// Successor implements store.Records.
func (s *Store) Successor(ctx context.Context, t task.Task) (task.ID, error) {
	return first(column[task.ID](ctx, s, sameKey+"seq > (SELECT seq FROM tasks WHERE id = $3) ORDER BY seq LIMIT 1",
		asName(t.Scope()), t.Contract.Key, t.ID, t.Owner))
}

// Predecessors implements store.Records.
func (s *Store) Predecessors(ctx context.Context, t task.Task) ([]task.ID, error) {
	return column[task.ID](ctx, s, sameKey+"(waiting OR state != 'done') AND seq < (SELECT seq FROM tasks WHERE id = $3) ORDER BY seq",
		asName(t.Scope()), t.Contract.Key, t.ID, t.Owner)
}

// PutResult implements store.Results.
func (s *Store) PutResult(ctx context.Context, t task.Task, result []byte) error {
	return s.write(ctx, s.db.Durable, putResult(t, result))
}

func putResult(t task.Task, result []byte) change {
	return do(`
		INSERT INTO results (seq, result) SELECT seq, $1 FROM tasks WHERE id = $2 AND created_at = $3
		ON CONFLICT (seq) DO UPDATE SET result = excluded.result`, result, t.ID, t.CreatedAt.UnixMilli())
}

// Result implements store.Results.
func (s *Store) Result(ctx context.Context, id task.ID) ([]byte, error) {
	results, err := column[[]byte](ctx, s, "SELECT result FROM tasks JOIN results USING (seq) WHERE id = $1", id)
	if err == nil && len(results) == 0 {
		err = fmt.Errorf("%w with a kept result: %s", task.ErrNotFound, id)
	}
	return first(results, err)
}
