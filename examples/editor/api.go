package main

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

const maxDocumentBytes = 1 << 20

var errNoDocument = errors.New("no such document")

// api has no logins, so it is for loopback only.
type api struct {
	store *store
	tasks *rouse.Client
}

func (a api) routes() http.Handler {
	mux := http.NewServeMux()
	handle(mux, "GET /documents/{name}", a.document)
	handle(mux, "PUT /documents/{name}", func(r *http.Request) (document, error) {
		text, err := io.ReadAll(r.Body)
		if err != nil {
			return document{}, task.Refuse(err)
		}
		return a.store.put(r.PathValue("name"), string(text)), nil
	})
	handle(mux, "DELETE /documents/{name}", func(r *http.Request) (document, error) {
		defer a.store.remove(r.PathValue("name"))
		return a.document(r)
	})
	handle(mux, "POST /documents/{name}/tidy", func(r *http.Request) (task.Task, error) {
		if _, err := a.document(r); err != nil {
			return task.Task{}, err
		}
		return a.tasks.Dispatch(r.Context(), tidyOf(r.PathValue("name")))
	})
	handle(mux, "GET /notices", func(*http.Request) ([]task.Notice, error) { return a.store.allNotices(), nil })
	handle(mux, "GET /tasks/{id}", func(r *http.Request) (task.Task, error) { return a.tasks.Wait(r.Context(), idOf(r)) })
	handle(mux, "POST /tasks/{id}/accept", func(r *http.Request) (task.Task, error) {
		// The body lists the IDs of the changes that the user saw. With none, those of the first notice count.
		var seen envelope.Acceptance
		if err := json.NewDecoder(r.Body).Decode(&seen); err != nil && !errors.Is(err, io.EOF) {
			return task.Task{}, task.Refuse(err)
		}
		return a.tasks.AcceptSeen(r.Context(), idOf(r), seen)
	})
	handle(mux, "POST /tasks/{id}/dismiss", func(r *http.Request) (task.Task, error) { return a.tasks.Dismiss(r.Context(), idOf(r)) })
	return http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, maxDocumentBytes))
}

func (a api) document(r *http.Request) (document, error) {
	doc, ok := a.store.get(r.PathValue("name"))
	if !ok {
		return doc, errNoDocument
	}
	return doc, nil
}

func idOf(r *http.Request) task.ID { return task.ID(r.PathValue("id")) }

func handle[T any](mux *http.ServeMux, pattern string, answer func(*http.Request) (T, error)) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		reply, err := answer(r)
		switch {
		case err == nil:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(reply)
		case errors.Is(err, errNoDocument), errors.Is(err, task.ErrNotFound):
			http.Error(w, err.Error(), http.StatusNotFound)
		case task.IsRefused(err), errors.Is(err, rouse.ErrNothingToDo):
			http.Error(w, err.Error(), http.StatusConflict)
		default:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
}
