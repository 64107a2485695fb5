// Package page is the inbox in a browser. Like the CLI, it reaches the worker
// only through the API. It admits anyone, so it must be served behind a guard.
package page

import (
	"bytes"
	"embed"
	"html/template"
	"io"
	"net/http"
	"net/url"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// Root is the path of the inbox. All other pages lie below it.
const Root = "/rouse/"

//go:embed templates static
var files embed.FS

// TaskPath is the path of one task's page.
func TaskPath(id task.ID) string { return Root + "tasks/" + url.PathEscape(string(id)) }

type site struct {
	worker    api.Doer
	templates *template.Template
}

// New returns the pages. workflowPath gives the place of a workflow in the
// Temporal Web UI, and for "" that of the list of all.
func New(worker api.Doer, workflowPath func(id string) string) http.Handler {
	s := site{worker: worker}
	s.templates = template.Must(template.New("").Funcs(template.FuncMap{
		"taskPath": TaskPath, "workflowPath": workflowPath, "ago": ago, "count": count,
	}).ParseFS(files, "templates/*.html"))

	mux := http.NewServeMux()
	mux.Handle("GET "+Root+"{$}", show(s, "inbox", s.inbox))
	mux.Handle("GET "+Root+"tasks", show(s, "list", s.list))
	mux.Handle("GET "+Root+"tasks/{id}", show(s, "task", s.task))
	mux.HandleFunc("GET "+Root+"tasks/{id}/log", s.log)
	mux.Handle("GET "+Root+"static/", http.StripPrefix(Root, http.FileServerFS(files)))
	mux.Handle("POST "+Root+"tasks/{id}/accept", act(s.accept))
	mux.Handle("POST "+Root+"tasks/{id}/dismiss", act(s.dismiss))
	mux.Handle("POST "+Root+"tasks/{id}/cancel", act(s.cancel))
	mux.Handle("POST "+Root+"tasks/{id}/read", act(s.read))
	mux.Handle("POST "+Root+"read-all", act(s.readAll))
	return mux
}

// view is what every template gets.
type view[Content any] struct {
	Name    string
	Status  api.StatusReply
	Content Content
}

func show[Content any](s site, name string, load func(*http.Request) (Content, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		content, err := load(r)
		// Asked second, so that the badge leaves out a result that this page has just shown.
		status, _ := api.Status.Call(r.Context(), s.worker, api.None{})
		var html bytes.Buffer
		if err == nil {
			err = s.templates.ExecuteTemplate(&html, name, view[Content]{name, status, content})
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if err != nil {
			w.WriteHeader(api.ErrorOf(err).Code.HTTPStatus())
			_ = s.templates.ExecuteTemplate(w, "failure", view[string]{"failure", status, err.Error()})
			return
		}
		_, _ = html.WriteTo(w)
	}
}

func (s site) log(w http.ResponseWriter, r *http.Request) {
	log, err := api.Logs.Open(r.Context(), s.worker, api.LogsRequest{TaskRequest: about(r)})
	if err != nil {
		fail(w, err)
		return
	}
	defer log.Close()
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if _, err := io.Copy(w, log); err != nil {
		// A log that just ended would pass for a whole one.
		panic(http.ErrAbortHandler)
	}
}

func about(r *http.Request) api.TaskRequest { return api.TaskRequest{ID: r.PathValue("id")} }

func fail(w http.ResponseWriter, err error) {
	http.Error(w, err.Error(), api.ErrorOf(err).Code.HTTPStatus())
}
