package rouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// ErrNoStore is the answer of a method that needs ClientOptions.Host to have a Store.
var ErrNoStore = engine.ErrNoStore

// Get returns a task as it stands, or task.ErrNotFound. Given a host, the
// verdict is as of now. It sends nothing, and leaves the result unread.
func (c *Client) Get(ctx context.Context, id task.ID) (task.Task, error) {
	began := time.Now()
	t, err := c.tasks.Get(ctx, id)
	if err != nil {
		return t, err
	}
	return c.reread(ctx, t, began), nil
}

// Wait is Get once the result and the verdict are in, and any apply has been
// made or held. A report or a wake may still follow. With no Store, it waits on
// a workflow that was terminated until someone calls [Client.Recover].
func (c *Client) Wait(ctx context.Context, id task.ID) (task.Task, error) {
	began := time.Now()
	t, err := c.tasks.Await(ctx, id, task.Task.Settled)
	if err != nil {
		return t, err
	}
	return c.reread(ctx, t, began), nil
}

// reread gives the task its verdict as of now. A held result that has been overtaken stops waiting.
func (c *Client) reread(ctx context.Context, t task.Task, began time.Time) task.Task {
	if !c.hasHost {
		return t
	}
	// The result is read last, so that it is never older than the verdict that an accept will name.
	t = gate.WithResultNow(c.host, gate.Reread(ctx, c.host, t.WithAnnouncement(), began))
	if t.AwaitsDecision() && t.Verdict.Class == envelope.Discard {
		// A reader does not wait for a worker that is away. The next reading asks again.
		asking, cancel := context.WithTimeout(ctx, gate.ReadingBudget)
		defer cancel()
		_, _ = c.tasks.Update(asking, t, workflows.SignalRecheck, envelope.Acceptance{})
		t.Apply = new(t.Apply.Dropped(gate.WasOvertaken))
	}
	return t
}

// List returns the tasks that pass a filter, newest first. The inbox and the
// waiting list have their verdicts as of now. Any other list is history, and
// each verdict says when it was true. It needs a Store.
func (c *Client) List(ctx context.Context, filter task.Filter) ([]task.Task, error) {
	if err := c.checkFilter(ctx, filter); err != nil {
		return nil, err
	}
	if !filter.Inbox && !filter.Waiting {
		return c.host.Store.List(ctx, filter)
	}
	// A result that turns out to be overtaken leaves the page, which is filled up again, so that only the last page is short.
	page := []task.Task{}
	for {
		tasks, err := c.host.Store.List(ctx, filter)
		if err != nil || len(tasks) == 0 {
			return page, err
		}
		more, last := len(tasks) == filter.Limit, tasks[len(tasks)-1]
		tasks = c.rereadAll(ctx, tasks, filter)
		if page = append(page, tasks...); !more || len(tasks) == filter.Limit {
			return page, nil
		}
		filter.Limit -= len(tasks)
		// In a list by change, a task that was just found overtaken has moved to the front, and no longer marks the place.
		if now, err := c.host.Store.Get(ctx, last.ID); err != nil {
			return page, err
		} else if now.Revision == last.Revision {
			filter.Before = last.ID
		} else if len(page) > 0 {
			filter.Before = page[len(page)-1].ID
		}
	}
}

// rereadAll returns the tasks that are still in the inbox, or still wait, as of now.
func (c *Client) rereadAll(ctx context.Context, tasks []task.Task, filter task.Filter) []task.Task {
	gate.RereadEach(ctx, len(tasks), func(ctx context.Context, i int, began time.Time) { tasks[i] = c.reread(ctx, tasks[i], began) })
	return slices.DeleteFunc(tasks, func(t task.Task) bool { return !t.AwaitsDecision() && (filter.Waiting || !t.Unread) })
}

// Count returns how many tasks pass a filter, such as those in one owner's inbox. It needs a Store.
func (c *Client) Count(ctx context.Context, filter task.Filter) (int, error) {
	if err := c.checkFilter(ctx, filter); err != nil {
		return 0, err
	}
	return c.host.Store.Count(ctx, filter)
}

// MarkRead notes that a person has seen a task as it stands in t. A notice that
// came since leaves it unread. It needs a Store.
func (c *Client) MarkRead(ctx context.Context, t task.Task) error {
	err := c.host.Store.MarkRead(ctx, t)
	if t.Unread = false; err == nil {
		engine.TellChange(ctx, c.host, task.Change{Kind: task.ChangeRead, Owner: t.Owner, Task: &t})
	}
	return err
}

// MarkAllRead empties one owner's inbox of all but the results that wait for a
// decision. A host whose tasks have no owners passes "". It needs a Store.
func (c *Client) MarkAllRead(ctx context.Context, owner task.Owner) error {
	if err := c.checkFilter(ctx, task.Filter{Owner: owner}); err != nil {
		return err
	}
	err := c.host.Store.MarkAllRead(ctx, owner)
	if err == nil {
		engine.TellChange(ctx, c.host, task.Change{Kind: task.ChangeRead, Owner: owner})
	}
	return err
}

// Result returns what a task's job gave, whole and not masked. One that holds a
// secret, or is over 16 KiB, needs a Store.
func (c *Client) Result(ctx context.Context, id task.ID) (string, error) {
	t, err := c.tasks.Get(ctx, id)
	if err != nil {
		return "", err
	}
	if t.Outcome == nil {
		return "", task.Refuse(fmt.Errorf("task %s is still %s, and has no result yet: wait for it", id, t.State))
	}
	return engine.ExactResult(ctx, c.host, t)
}

// checkFilter also keeps an owner that was left empty from meaning everybody. A host whose tasks have no owners need name none.
func (c *Client) checkFilter(ctx context.Context, filter task.Filter) error {
	if err := filter.Validate(); err != nil || filter.Owner != "" || filter.AllOwners {
		return err
	}
	owned, err := c.host.Store.List(ctx, task.Filter{Owned: true, Limit: 1})
	if len(owned) > 0 {
		return task.Refuse(errors.New("the tasks here have owners: name one, or ask a list or a count for all_owners"))
	}
	return err
}
