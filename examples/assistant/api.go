package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

const (
	maxBodyBytes = 1 << 20
	pageSize     = 20
)

// inbox is one page of a user's inbox. The next is at ?before= the last task's ID.
type inbox struct {
	Badge int         `json:"badge"`
	Tasks []task.Task `json:"tasks"`
}

func (a *assistant) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, answer := range map[string]handler{
		"PUT /documents/{name}":       a.save,
		"GET /documents/{name}":       a.load,
		"PUT /window":                 a.moveWindow,
		"POST /documents/{name}/tidy": a.ask,
		"GET /inbox":                  a.inbox,
		"POST /inbox/read":            a.readAll,
		"POST /tasks/{id}/{action}":   a.act,
	} {
		mux.Handle(pattern, answer)
	}
	return http.MaxBytesHandler(mux, maxBodyBytes)
}

func (a *assistant) save(r *http.Request, owner task.Owner) (any, error) {
	text, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, task.Refuse(err)
	}
	_, err = a.db.Exec(r.Context(), "INSERT INTO documents VALUES ($1, $2, $3) ON CONFLICT (owner, name) DO UPDATE SET text = $3", owner, r.PathValue("name"), string(text))
	return nil, err
}

func (a *assistant) load(r *http.Request, owner task.Owner) (any, error) {
	return a.text(r.Context(), owner, r.PathValue("name"))
}

// moveWindow takes what the user's window shows, such as {"document": "a", "scroll": "40"}.
func (a *assistant) moveWindow(r *http.Request, owner task.Owner) (any, error) {
	var keys map[string]string
	if err := json.NewDecoder(r.Body).Decode(&keys); err != nil {
		return nil, task.Refuse(err)
	}
	return nil, a.tasks.SetKeys(r.Context(), sessionOf(owner), keys)
}

func (a *assistant) ask(r *http.Request, owner task.Owner) (any, error) {
	spec, err := tidyOf(owner, r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	return a.tasks.Dispatch(r.Context(), spec)
}

func (a *assistant) inbox(r *http.Request, owner task.Owner) (any, error) {
	filter := task.Filter{Owner: owner, Inbox: true}
	page := filter
	page.Before, page.Limit = task.ID(r.FormValue("before")), pageSize
	tasks, err := a.tasks.List(r.Context(), page)
	if err != nil {
		return nil, err
	}
	badge, err := a.tasks.Count(r.Context(), filter)
	return inbox{badge, tasks}, err
}

func (a *assistant) readAll(r *http.Request, owner task.Owner) (any, error) {
	return nil, a.tasks.MarkAllRead(r.Context(), owner)
}

func (a *assistant) act(r *http.Request, owner task.Owner) (any, error) {
	ctx, id := r.Context(), task.ID(r.PathValue("id"))
	// Rouse's client serves all owners, so it is for the host to check who asks.
	if t, err := a.store.Get(ctx, id); err != nil || t.Owner != owner {
		return nil, cmp.Or(err, task.ErrNotFound)
	}
	switch r.PathValue("action") {
	case "accept":
		// The page sends the ID of each change that it showed, so no other tab's reading counts.
		var seen envelope.Acceptance
		if err := json.NewDecoder(r.Body).Decode(&seen); err != nil && !errors.Is(err, io.EOF) {
			return nil, task.Refuse(err)
		}
		return a.tasks.AcceptSeen(ctx, id, seen)
	case "dismiss":
		return a.tasks.Dismiss(ctx, id)
	case "preview":
		return rouse.ResultOf[draft](ctx, a.tasks, id)
	}
	return nil, task.Refuse(errors.New("the action must be accept, dismiss or preview"))
}

type handler func(*http.Request, task.Owner) (reply any, err error)

// ServeHTTP takes the header User on trust. A real product has its login here.
func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	owner := task.Owner(r.Header.Get("User"))
	if owner == "" {
		http.Error(w, "say who you are in the header User", http.StatusUnauthorized)
		return
	}
	switch reply, err := h(r, owner); {
	case err == nil:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply)
	case errors.Is(err, task.ErrNotFound), errors.Is(err, pgx.ErrNoRows):
		http.NotFound(w, r)
	case task.IsRefused(err), errors.Is(err, rouse.ErrNothingToDo):
		http.Error(w, err.Error(), http.StatusBadRequest)
	default:
		log.Print(err)
		http.Error(w, "it failed: try again", http.StatusInternalServerError)
	}
}
