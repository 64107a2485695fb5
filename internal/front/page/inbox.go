package page

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/task"
)

const (
	// sectionSize keeps the inbox as quick with a long history as with none.
	sectionSize = 20
	// waitingSize is small because those cards are tall, and the other sections come after them.
	waitingSize = 5
	earlierSize = 10
	recentSize  = earlierSize + 2*sectionSize
	liveBytes   = 8 << 10
)

type inbox struct {
	Waiting, Running, Unread, Earlier []card
	Chart                             chart
	// AllWaiting counts those that have no card too.
	AllWaiting int
	// These are set for a section that is full.
	MoreRunning, MoreUnread bool
	// Seen names the unread results that have changed lately. All others are older than the record that OlderThan names, if there are any.
	Seen      []string
	OlderThan string
}

// inbox marks nothing as read.
func (s site) inbox(r *http.Request) (page inbox, err error) {
	ctx := r.Context()
	// This finds a job that has only just ended, however long ago it began.
	recent, err := api.Records.Call(ctx, s.Worker, task.Filter{ByChange: true, Limit: recentSize})
	if err != nil {
		return page, err
	}
	if len(recent) == recentSize {
		page.OlderThan = recordName(recent[recentSize-1])
	}
	tasks, err := s.gather(ctx, recent,
		task.Filter{Waiting: true, Limit: waitingSize},
		task.Filter{State: task.Running, Limit: sectionSize + 1},
		task.Filter{State: task.Delivering, Limit: sectionSize},
		task.Filter{State: task.Queued, Limit: sectionSize + 1},
		task.Filter{Unread: true, Limit: sectionSize + 1},
	)
	if err != nil {
		return page, err
	}
	// A task may move on between two lists, so its own state picks its section.
	for _, t := range tasks {
		section := &page.Earlier
		switch {
		case t.AwaitsDecision():
			section = &page.Waiting
		case !t.Settled():
			section = &page.Running
		case t.Unread:
			section, page.Seen = &page.Unread, append(page.Seen, card{Task: t}.Seen())
		}
		*section = append(*section, card{Task: t})
	}
	page.MoreRunning, page.MoreUnread = len(page.Running) > sectionSize, len(page.Unread) > sectionSize
	page.Waiting, page.Unread, page.Earlier = latest(page.Waiting, waitingSize), latest(page.Unread, sectionSize), latest(page.Earlier, earlierSize)
	page.Running = page.Running[:min(len(page.Running), sectionSize)]
	for i := range page.Running {
		page.Running[i] = s.live(ctx, page.Running[i])
	}
	checked := slices.Concat(page.Waiting, page.Unread)
	s.rechecks.freshen(r, checked)
	page.Waiting, page.Unread = checked[:len(page.Waiting)], checked[len(page.Waiting):]
	tellProjectsApart(page.Waiting, page.Running, page.Unread, page.Earlier)

	stats, err := api.Stats.Call(ctx, s.Worker, api.StatsRequest{})
	if err != nil {
		return page, err
	}
	failed, err := api.Count.Call(ctx, s.Worker, task.Filter{Failed: true})
	if err != nil {
		return page, err
	}
	cancelled, err := api.Count.Call(ctx, s.Worker, task.Filter{Outcome: task.Cancelled})
	page.Chart, page.AllWaiting = chartOf(stats, failed.Count, cancelled.Count), stats.Waiting
	return page, err
}

// recordName changes with each record of the task.
func recordName(t task.Task) string { return fmt.Sprint(t.ID, ":", t.Revision) }

// gather joins several lists, and then the tasks that were read before them. It keeps the latest record of each task, in the place where it first came.
func (s site) gather(ctx context.Context, earlier []task.Task, filters ...task.Filter) (all []task.Task, _ error) {
	places := map[task.ID]int{}
	add := func(tasks []task.Task) {
		for _, t := range tasks {
			if place, seen := places[t.ID]; !seen {
				places[t.ID], all = len(all), append(all, t)
			} else if t.Revision > all[place].Revision {
				all[place] = t
			}
		}
	}
	for _, filter := range filters {
		tasks, err := api.Records.Call(ctx, s.Worker, filter)
		if err != nil {
			return nil, err
		}
		add(tasks)
	}
	add(earlier)
	return all, nil
}

func latest(cards []card, n int) []card {
	slices.SortStableFunc(cards, func(a, b card) int { return b.When().Compare(a.When()) })
	return cards[:min(len(cards), n)]
}

// live adds what a running job has printed so far, as a terminal would show it.
func (s site) live(ctx context.Context, c card) card {
	if c.State != task.Running || c.Outcome != nil {
		return c
	}
	log, err := api.Logs.Open(ctx, s.Worker, api.LogsRequest{TaskRequest: api.TaskRequest{ID: string(c.ID)}, Last: liveBytes})
	if err != nil {
		c.Tail = "(the log cannot be read: " + err.Error() + ")"
		return c
	}
	defer log.Close()
	c.Tail, _ = secret.Glance(log, 4*liveBytes)
	return c
}
