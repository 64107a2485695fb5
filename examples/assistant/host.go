package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/store/postgres"
	"github.com/rouse/rouse/task"
)

const (
	queue = "assistant"
	// openKey is the session key that says which document a user has open. textKey is read from the table.
	openKey, textKey = "document", "text"
	// The lock lets replicas start together.
	schema = `SELECT pg_advisory_xact_lock(1);
		CREATE TABLE IF NOT EXISTS documents (owner TEXT, name TEXT, text TEXT NOT NULL, PRIMARY KEY (owner, name))`
)

type assistant struct {
	model     func(ctx context.Context, text string) (string, error)
	showBadge func(owner task.Owner, count int)

	db    *pgxpool.Pool
	store *postgres.Store
	tasks *rouse.Client
}

// start opens the database and runs the worker.
func (a *assistant) start(ctx context.Context, connection client.Client, url string) (stop func(), err error) {
	if a.store, err = postgres.Open(ctx, url); err != nil {
		return nil, err
	}
	if a.db, err = pgxpool.New(ctx, url); err != nil {
		return nil, err
	}
	if _, err := a.db.Exec(ctx, schema); err != nil {
		return nil, err
	}
	host := rouse.Host{
		Store: a.store, Temporal: connection,
		Functions: map[string]rouse.Function{"tidy": rouse.Typed(a.tidy)},
		Sources:   map[envelope.Kind]rouse.Source{envelope.Key: rouse.SourceFunc(a.readKey)},
		Applier:   a.store.Applier(a.db, write),
		OnChange:  a.moveBadge,
	}
	plugin, err := rouse.NewPlugin(host)
	if err != nil {
		return nil, err
	}
	a.tasks = rouse.NewClient(connection, rouse.ClientOptions{TaskQueue: queue, Host: &host})
	w := worker.New(connection, queue, worker.Options{Plugins: []worker.Plugin{plugin}})
	return func() { w.Stop(); a.db.Close(); _ = a.store.Close() }, w.Start()
}

// sessionOf gives each user one window.
func sessionOf(owner task.Owner) task.SessionID { return task.SessionID(owner) }

// tidyOf is the task. Its result is held if the user has another document open by
// then, or the text differs. Asking again overtakes it. Nothing else counts.
func tidyOf(owner task.Owner, name string) (task.Spec, error) {
	call, err := rouse.CallOf("tidy", name)
	return task.Spec{
		Title: "Tidy " + name, Call: call, Owner: owner, Session: sessionOf(owner),
		Contract: task.Contract{Depends: []string{openKey, textKey}, Key: name},
		Delivery: task.Delivery{Apply: "replace the text", Target: name},
	}, err
}

func documentOf(t task.Task) (name string) {
	_ = json.Unmarshal(t.Call.Input, &name)
	return name
}

func (a *assistant) text(ctx context.Context, owner task.Owner, name string) (text string, err error) {
	err = a.db.QueryRow(ctx, "SELECT text FROM documents WHERE owner = $1 AND name = $2", owner, name).Scan(&text)
	return text, err
}

func (a *assistant) readKey(ctx context.Context, q rouse.Query) (envelope.Reading, error) {
	if q.Facet.Name != textKey {
		return activities.StoreSource(a.store, envelope.Key).Read(ctx, q)
	}
	text, err := a.text(ctx, q.Task.Owner, documentOf(q.Task))
	if errors.Is(err, pgx.ErrNoRows) {
		return envelope.Reading{Digest: envelope.Unset}, nil
	}
	// With no label, no text is quoted in a reason.
	return envelope.Reading{Digest: envelope.Sum([]byte(text)), Value: text}, err
}

// draft is a job's result.
type draft struct {
	Text string `json:"text"`
	// From is the digest of the text that the job read.
	From envelope.Digest `json:"from"`
}

func (a *assistant) tidy(ctx context.Context, t task.Task, name string, _ io.Writer) (draft, error) {
	text, err := a.text(ctx, t.Owner, name)
	if err != nil {
		return draft{}, err
	}
	tidied, err := a.model(ctx, text)
	return draft{Text: tidied, From: envelope.Sum([]byte(text))}, err
}

// write commits together with Rouse's claim, so a crash can neither repeat it nor leave it in doubt.
func write(ctx context.Context, tx pgx.Tx, judged rouse.Judgement) error {
	t, checked := judged.Task, judged.Reading(envelope.Key, textKey)
	result, err := rouse.ResultIn[draft](t)
	if err != nil {
		return err
	}
	// The job may have read an edit that was then undone.
	if result.From != checked.Digest && t.Apply.Accepted == nil {
		return rouse.ErrConflict
	}
	// The condition catches a keystroke since the gate looked.
	changed, err := tx.Exec(ctx, "UPDATE documents SET text = $1 WHERE owner = $2 AND name = $3 AND text = $4", result.Text, t.Owner, documentOf(t), checked.Value)
	if err == nil && changed.RowsAffected() == 0 {
		return rouse.ErrConflict
	}
	return err
}

func (a *assistant) moveBadge(ctx context.Context, change task.Change) {
	if count, err := a.tasks.Count(ctx, task.Filter{Owner: change.Owner, Inbox: true}); err == nil {
		a.showBadge(change.Owner, count)
	}
}
