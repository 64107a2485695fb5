// Package refresh deals with a check whose files have changed since it ran. It runs
// one with refresh again, as a new task. Of any other stale pass it tells the person.
//
// It stores nothing of its own. A result is watched for as long as its saved
// environment exists, and the ID of its next run follows from its own.
package refresh

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

const (
	// lookEvery is the least time between two looks at the watched results, unless something happens.
	lookEvery = time.Second
	// lookRest is how many times as long as a look took is left before the next.
	lookRest = 10
)

// Options are the worker's parts that a Refresher uses.
type Options struct {
	Home   home.Home
	Store  store.Store
	Logger *slog.Logger
	// Judge gives a task's verdict as of now, as a wake would.
	Judge func(context.Context, task.Task) parts.Judgement
	// InTurn reports whether a task's session is at work.
	InTurn func(context.Context, task.Task) bool
	// Open lists the tasks that are not done.
	Open     func() []task.Task
	Dispatch func(context.Context, api.DispatchRequest) (api.Dispatched, error)
}

// Refresher watches the results of checks with refresh.
type Refresher struct {
	Options
	sessions session.Store
	poked    chan struct{}

	mu      sync.Mutex
	watched map[task.ID]*watch
}

// watch is what is known of one result between two looks.
type watch struct {
	session task.SessionID
	// held keeps the result from its session. over is set once nothing more is to be done about it.
	held, over bool
	// changes identifies the changes that the last look found, and since is when they were first found.
	changes envelope.Digest
	since   time.Time
	// cleared is set if the whole gate does not count those changes.
	cleared bool
}

// New returns a Refresher, which acts only while Run runs.
func New(options Options) *Refresher {
	return &Refresher{Options: options, sessions: session.Store{Home: options.Home}, poked: make(chan struct{}, 1), watched: map[task.ID]*watch{}}
}

// Watch reports whether a task may still be run again, and so needs its saved environment.
// Asking begins the watch, so a worker that has just started misses no result.
func (r *Refresher) Watch(t task.Task) bool {
	if !t.Contract.Refresh || !t.Settled() || !r.Home.Task(t.ID).Has(home.CallerFile) {
		return false
	}
	return !r.update(t, func(*watch) {}).over
}

// Recorded takes each record of a task. A result is looked at, and the end of a run again lets the next one start.
func (r *Refresher) Recorded(t task.Task) {
	if r.Watch(t) || (t.Refreshed != nil && t.Outcome != nil) {
		r.poke()
	}
}

// update changes a task's watch, which it begins if there is none, and returns a copy.
func (r *Refresher) update(t task.Task, change func(*watch)) watch {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.watched[t.ID] == nil {
		r.watched[t.ID] = &watch{session: t.Session}
		r.poke()
	}
	change(r.watched[t.ID])
	return *r.watched[t.ID]
}

// Withhold is given a result as it is about to go to its session. It keeps back a pass that
// will be run again, or that is no news. Holds then answers for it until that is settled.
func (r *Refresher) Withhold(ctx context.Context, j parts.Judgement) bool {
	t := j.Task
	if !t.Contract.Refresh || !t.Passed() {
		return false
	}
	_, err := r.Store.Get(ctx, nextID(t))
	needless := err == nil || r.sessionHasPass(ctx, t)
	mayRunAgain := t.IsStale() && t.MayRefresh() && r.Watch(t)
	if !needless && !mayRunAgain {
		return false
	}
	defer r.poke()
	return r.update(t, func(w *watch) {
		w.over = w.over && !needless
		w.held, w.cleared = !w.over, false
	}).held
}

// Holds reports whether a result is being kept from its session.
func (r *Refresher) Holds(id task.ID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.watched[id] != nil && r.watched[id].held
}

// MayWake reports whether a run that is still to be started could wake a session.
func (r *Refresher) MayWake(ctx context.Context, id task.SessionID) bool {
	line := r.sessions.Lineage(id)
	for _, id := range line {
		// A worker that has just started may not have come across these yet.
		state, _ := r.sessions.Get(id)
		for _, check := range state.Checks {
			if r.Home.Task(check.Task).Has(home.CallerFile) {
				t, _ := r.Store.Get(ctx, check.Task)
				r.Watch(t)
			}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(r.watched)), func(w *watch) bool { return !w.over && slices.Contains(line, w.session) })
}

// poke has the next look come at once.
func (r *Refresher) poke() {
	select {
	case r.poked <- struct{}{}:
	default:
	}
}

// Run looks at the watched results until ctx ends.
func (r *Refresher) Run(ctx context.Context) {
	for {
		var next <-chan time.Time
		if began := time.Now(); r.lookAtAll(ctx) {
			next = time.After(max(lookEvery, lookRest*time.Since(began)))
		}
		select {
		case <-ctx.Done():
			return
		case <-r.poked:
		case <-next:
		}
	}
}

// lookAtAll takes the results in the order of their tasks, and reports whether there were any.
func (r *Refresher) lookAtAll(ctx context.Context) bool {
	r.mu.Lock()
	// A watch that is over is remembered for as long as Watch would begin it again.
	maps.DeleteFunc(r.watched, func(id task.ID, w *watch) bool { return w.over && !r.Home.Task(id).Has(home.CallerFile) })
	var ids []task.ID
	for id, w := range r.watched {
		if !w.over {
			ids = append(ids, id)
		}
	}
	r.mu.Unlock()
	var tasks []task.Task
	for _, id := range ids {
		if t, err := r.Store.Get(ctx, id); err == nil {
			tasks = append(tasks, t)
		} else if errors.Is(err, task.ErrNotFound) {
			r.release(task.Task{Spec: task.Spec{ID: id}})
		}
	}
	slices.SortFunc(tasks, func(a, b task.Task) int { return a.CreatedAt.Compare(b.CreatedAt) })
	for _, t := range tasks {
		// A worker that is stopping cannot read the files, and must not take that for no change.
		switch over, err := r.look(ctx, t); {
		case ctx.Err() != nil:
		case err != nil:
			r.Logger.Warn("a check with refresh was not looked at", "task", t.ID, "error", err)
		case over:
			r.release(t)
		}
	}
	return len(ids) > 0
}

func (r *Refresher) release(t task.Task) {
	r.update(t, func(w *watch) { w.held, w.over = false, true })
}
