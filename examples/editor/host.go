package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// The keys of a session, which here is one document.
const (
	identityKey = "document"
	versionKey  = "version"
)

// tidyOf is the task: an edit makes its result advisory, and a delete discards it.
func tidyOf(name string) task.Spec {
	return task.Spec{
		Title:    "Tidy " + name,
		Call:     &task.Call{Function: "tidy"},
		Session:  task.SessionID(name),
		Contract: task.Contract{Depends: []string{versionKey}, Requires: []string{identityKey}},
		Delivery: task.Delivery{Apply: "replace the text"},
	}
}

// editor is what the plugin asks of its host.
type editor struct {
	store *store
	think func(context.Context) error
}

func (e *editor) host() rouse.Host {
	return rouse.Host{
		Functions: map[string]rouse.Function{"tidy": e.tidy},
		Sources:   map[envelope.Kind]rouse.Source{envelope.Key: e},
		Applier:   e,
		Notifier:  e,
	}
}

func (e *editor) tidy(ctx context.Context, t task.Task, output io.Writer) (string, error) {
	doc, ok := e.store.get(string(t.Session))
	if !ok {
		return "", errors.New("the document is gone")
	}
	if err := e.think(ctx); err != nil {
		return "", err
	}
	tidied := strings.Join(strings.Fields(doc.Text), " ")
	e.store.propose(t.ID, tidied)
	fmt.Fprintln(output, tidied)
	return "", nil
}

// Read implements rouse.Source.
func (e *editor) Read(_ context.Context, q rouse.Query) (envelope.Reading, error) {
	doc, ok := e.store.get(string(q.Task.Session))
	switch {
	case !ok:
		return envelope.Reading{Digest: envelope.Unset}, nil
	case q.Facet.Name == identityKey:
		return envelope.Of(string(doc.Identity)), nil
	}
	return envelope.Of(strconv.Itoa(doc.Version)), nil
}

// Apply implements rouse.Applier. It holds no lock while the gate runs: the
// compare-and-set catches a keystroke that comes in between.
func (e *editor) Apply(ctx context.Context, t task.Task, gate rouse.Gate) error {
	if e.store.hasApplied(t.ID) {
		return nil
	}
	judgement := gate(ctx)
	if !judgement.Proceed {
		return nil
	}
	identity := task.ID(judgement.Reading(envelope.Key, identityKey).Value)
	version, _ := strconv.Atoi(judgement.Reading(envelope.Key, versionKey).Value)
	if !e.store.compareAndSet(string(t.Session), identity, version, t.ID) {
		return rouse.ErrConflict
	}
	return nil
}

// Channels implements rouse.Notifier.
func (*editor) Channels(context.Context, task.Task) ([]string, error) {
	return []string{task.Inbox}, nil
}

// Notify implements rouse.Notifier.
func (e *editor) Notify(_ context.Context, _ string, notice task.Notice) error {
	e.store.addNotice(notice)
	return nil
}
