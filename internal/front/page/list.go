package page

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

const listSize = 50

type list struct {
	query
	Tabs  []tab
	Tasks []card
	// Older is the address of the next page, if there is one.
	Older string
}

// query is a list's address.
type query struct{ Show, Text, Dir, Before string }

// Address leaves out what is empty.
func (q query) Address() string {
	values := url.Values{}
	for name, value := range map[string]string{"show": q.Show, "q": q.Text, "dir": q.Dir, "before": q.Before} {
		if value != "" {
			values.Set(name, value)
		}
	}
	return strings.TrimSuffix(Root+"tasks?"+values.Encode(), "?")
}

// Anywhere is the same list for every directory.
func (q query) Anywhere() string { return query{Show: q.Show, Text: q.Text}.Address() }

type tab struct {
	Name, Address string
	Current       bool
}

var tabs = []struct {
	key, name string
	filter    task.Filter
}{
	{"", "All", task.Filter{}},
	{"open", "Under way", task.Filter{Open: true}},
	{"waiting", "Waiting", task.Filter{Waiting: true}},
	{"inbox", "In the inbox", task.Filter{Inbox: true}},
	{"failed", "Failed", task.Filter{Failed: true}},
}

// list is history: it checks no verdict, and each row says when its own was true.
func (s site) list(r *http.Request) (list, error) {
	page := list{query: query{Show: r.FormValue("show"), Text: strings.TrimSpace(r.FormValue("q")), Dir: r.FormValue("dir")}}
	var filter task.Filter
	for _, each := range tabs {
		page.Tabs = append(page.Tabs, tab{each.name, query{Show: each.key, Text: page.Text, Dir: page.Dir}.Address(), each.key == page.Show})
		if each.key == page.Show {
			filter = each.filter
		}
	}
	filter.Text, filter.Dir, filter.Before, filter.Limit = page.Text, page.Dir, task.ID(r.FormValue("before")), listSize+1
	tasks, err := api.Records.Call(r.Context(), s.Worker, filter)
	if len(tasks) > listSize {
		tasks = tasks[:listSize]
		older := page.query
		older.Before = string(tasks[listSize-1].ID)
		page.Older = older.Address()
	}
	for _, t := range tasks {
		page.Tasks = append(page.Tasks, card{Task: t, Listed: true, within: page.query})
	}
	tellProjectsApart(page.Tasks)
	return page, err
}
