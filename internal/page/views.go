package page

import (
	"context"
	"net/http"
	"net/url"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/tail"
	"github.com/rouse/rouse/task"
)

const (
	// sectionSize keeps the inbox as quick with a long history as with none.
	sectionSize = 20
	earlierSize = 10
	listSize    = 50
	liveBytes   = 8 << 10
)

type inbox struct {
	Waiting, Running, Unread, Earlier []card
	Chart                             chart
	// These are set for a section that is full.
	MoreWaiting, MoreRunning, MoreUnread bool
}

// inbox marks nothing as read.
func (s site) inbox(r *http.Request) (page inbox, err error) {
	seen := map[task.ID]bool{}
	gather := func(filter task.Filter, rest *[]card) (more bool) {
		var tasks []task.Task
		if err == nil {
			tasks, err = api.List.Call(r.Context(), s.worker, filter)
		}
		for _, t := range tasks {
			// A task may move on between two lists, so its own state picks its section.
			switch c := (card{Task: t}); {
			case seen[t.ID]:
			case t.AwaitsDecision():
				page.Waiting = append(page.Waiting, c)
			case t.Verdict == nil:
				page.Running = append(page.Running, s.live(r.Context(), c))
			default:
				c.Unread = filter.Inbox
				*rest = append(*rest, c)
			}
			seen[t.ID] = true
		}
		return len(tasks) == filter.Limit
	}
	page.MoreWaiting = gather(task.Filter{Waiting: true, Limit: sectionSize}, nil)
	page.MoreRunning = gather(task.Filter{State: task.Running, Limit: sectionSize}, &page.Earlier)
	page.MoreRunning = gather(task.Filter{State: task.Queued, Limit: sectionSize}, &page.Earlier) || page.MoreRunning
	page.MoreUnread = gather(task.Filter{Inbox: true, Limit: sectionSize + len(page.Waiting)}, &page.Unread)
	if !page.MoreUnread {
		gather(task.Filter{Limit: earlierSize + min(len(seen), listSize)}, &page.Earlier)
		page.Earlier = page.Earlier[:min(len(page.Earlier), earlierSize)]
	}
	if err != nil {
		return page, err
	}
	stats, err := api.Stats.Call(r.Context(), s.worker, api.StatsRequest{})
	page.Chart = chartOf(stats)
	return page, err
}

// live adds what a running job has printed so far, as a terminal would show it.
func (s site) live(ctx context.Context, c card) card {
	if c.State != task.Running || c.Outcome != nil {
		return c
	}
	log, err := api.Logs.Open(ctx, s.worker, api.LogsRequest{TaskRequest: api.TaskRequest{ID: string(c.ID)}, Last: liveBytes})
	if err != nil {
		c.Tail = "(the log cannot be read: " + err.Error() + ")"
		return c
	}
	defer log.Close()
	c.Tail, _ = tail.Glance(log, 4*liveBytes)
	return c
}

type list struct {
	Tabs  []tab
	Tasks []card
	// Older is the address of the next page, if there is one.
	Older string
}

type tab struct {
	Key, Name string
	Current   bool
	filter    task.Filter
}

func (s site) list(r *http.Request) (list, error) {
	page := list{Tabs: []tab{
		{Name: "All"},
		{Key: "open", Name: "Under way", filter: task.Filter{Open: true}},
		{Key: "waiting", Name: "Waiting", filter: task.Filter{Waiting: true}},
		{Key: "inbox", Name: "In the inbox", filter: task.Filter{Inbox: true}},
		{Key: "failed", Name: "Failed", filter: task.Filter{Outcome: task.Failed}},
	}}
	current := &page.Tabs[0]
	for i, tab := range page.Tabs {
		if tab.Key == r.FormValue("show") {
			current = &page.Tabs[i]
		}
	}
	current.Current = true
	current.filter.Before, current.filter.Limit = task.ID(r.FormValue("before")), listSize+1
	tasks, err := api.List.Call(r.Context(), s.worker, current.filter)
	if len(tasks) > listSize {
		tasks = tasks[:listSize]
		page.Older = "?" + url.Values{"show": {current.Key}, "before": {string(tasks[listSize-1].ID)}}.Encode()
	}
	for _, t := range tasks {
		page.Tasks = append(page.Tasks, card{Task: t})
	}
	return page, err
}

// unseenHeader marks a refresh by a tab that nobody is looking at.
const unseenHeader = "Rouse-Unseen"

// task marks a result as read, as `starter show` does.
func (s site) task(r *http.Request) (card, error) {
	t, err := api.Get.Call(r.Context(), s.worker, api.GetRequest{TaskRequest: about(r), Peek: r.Header.Get(unseenHeader) != ""})
	return s.live(r.Context(), card{Task: t, Alone: true}), err
}
