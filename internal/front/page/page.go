// Package page is the inbox in a browser. Like the CLI, it reaches the worker
// only through the API. It admits anyone, so it must be served behind a guard.
package page

import (
	"bytes"
	"embed"
	"html/template"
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

// The headers that the page's script and this server exchange.
const (
	// refreshHeader marks a refresh. On a task's own page, it holds the count of news that the tab has shown.
	refreshHeader = "Rouse-Refresh"
	// unseenHeader marks a refresh by a tab that nobody is looking at.
	unseenHeader = "Rouse-Unseen"
	// proofHeader is set by the guard. The script believes no answer without it.
	proofHeader = "Rouse-Proof"
)

// Options configures New.
type Options struct {
	Worker api.Doer
	// WorkflowPath gives the place of a workflow in the Temporal Web UI, and for "" that of the list of all.
	WorkflowPath func(id string) string
}

type site struct {
	Options
	rechecks  *rechecks
	templates *template.Template
}

// New returns the pages.
func New(options Options) http.Handler {
	s := site{Options: options, rechecks: newRechecks(options.Worker)}
	s.templates = template.Must(template.New("").Funcs(template.FuncMap{
		"taskPath": TaskPath, "workflowPath": s.WorkflowPath, "diffLines": diffLines,
		"shortPath": shortPath, "ago": ago, "clock": clock, "count": count, "size": size, "percent": percent,
	}).ParseFS(files, "templates/*.html"))

	mux := http.NewServeMux()
	mux.Handle("GET "+Root+"{$}", show(s, "inbox", s.inbox))
	mux.Handle("GET "+Root+"checks", show(s, "checks", s.checks))
	mux.Handle("GET "+Root+"tasks", show(s, "list", s.list))
	mux.Handle("GET "+Root+"tasks/{id}", show(s, "task", s.task))
	mux.Handle("GET "+Root+"tasks/{id}/log", s.findFirst(show(s, "log", s.log)))
	mux.HandleFunc("GET "+Root+"tasks/{id}/log.txt", s.download)
	mux.Handle("GET "+Root+"static/", http.StripPrefix(Root, http.FileServerFS(files)))
	mux.Handle("POST "+Root+"tasks/{id}/accept", act(s.accept))
	mux.Handle("POST "+Root+"tasks/{id}/dismiss", act(s.dismiss))
	mux.Handle("POST "+Root+"tasks/{id}/cancel", act(s.cancel))
	mux.Handle("POST "+Root+"tasks/{id}/unread", act(s.unread))
	mux.Handle("POST "+Root+"read", act(s.read))
	return mux
}

// view is what every template gets.
type view[Content any] struct {
	Name    string
	Proof   string
	Status  api.StatusReply
	Content Content
}

// Title names the tab.
func (v view[Content]) Title() string {
	switch content := any(v.Content).(type) {
	case card:
		return content.Title
	case logView:
		return "Log of " + content.Card.Title
	}
	return map[string]string{"inbox": "Inbox", "checks": "Checks", "list": "Tasks", "failure": "Error"}[v.Name]
}

func show[Content any](s site, name string, load func(*http.Request) (Content, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		content, err := load(r)
		// Asked second, so that the badge leaves out a result that this page has just shown.
		status, _ := api.Status.Call(r.Context(), s.Worker, api.None{})
		proof := w.Header().Get(proofHeader)
		var html bytes.Buffer
		if err == nil {
			err = s.templates.ExecuteTemplate(&html, name, view[Content]{name, proof, status, content})
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if err != nil {
			w.WriteHeader(api.ErrorOf(err).Code.HTTPStatus())
			_ = s.templates.ExecuteTemplate(w, "failure", view[string]{"failure", proof, status, err.Error()})
			return
		}
		_, _ = html.WriteTo(w)
	}
}

func about(r *http.Request) api.TaskRequest { return api.TaskRequest{ID: r.PathValue("id")} }

func fail(w http.ResponseWriter, err error) {
	http.Error(w, err.Error(), api.ErrorOf(err).Code.HTTPStatus())
}
