// Package service answers the API's calls about tasks and sessions, and serves
// the task queues that replicas share.
package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/plumbing/keyed"
	"github.com/rouse/rouse/task"
)

// Calls answers for the tasks of one store, on the socket and over the network alike.
type Calls struct {
	// Tasks is a client of Host, which has a Store.
	Tasks *rouse.Client
	Host  rouse.Host
	// Config returns the worker's config as it is now.
	Config func() config.Config
	Logger *slog.Logger
	// Readers counts, for each task, the calls of its own session that wait for it.
	Readers *keyed.Tally[task.ID]
	// Route gives a new task its queue and its workflow's ID.
	Route func(t *task.Task)
	// Promise says who will hear of a new task.
	Promise func(context.Context, task.Task) api.Dispatched
	// Owns reports whether a session reads another's tasks as its own, as a branch of a conversation does. Optional.
	Owns func(reader, startedBy task.SessionID) bool
	// OwnSessionReads is told of a result just before it is marked as had by its session. Optional.
	OwnSessionReads func(reader task.SessionID, t task.Task)
	// BeforeSession brings into the store what is known of a session elsewhere. Optional.
	BeforeSession func(context.Context, task.SessionID) error

	// shared is set for the store of several replicas.
	shared bool
	// forProduct is set for a product's back end, which acts for one user at a time. It is
	// not set for a person at a terminal, who may see every task and may shorten an ID.
	forProduct bool
}

// Resolve returns the ID that is, or alone starts with, prefix. "last" is the caller's newest task.
func (c *Calls) Resolve(ctx context.Context, prefix string, caller task.SessionID) (task.ID, error) {
	const shown = 2
	ids, err := c.Host.Store.IDs(ctx, prefix, shown)
	switch {
	case err != nil:
		return "", err
	case prefix == lastID && (len(ids) == 0 || ids[0] != lastID):
		return c.last(ctx, caller)
	case len(ids) == 0 || prefix == "":
		return "", fmt.Errorf("%w: %.80q; `starter list` shows the tasks", task.ErrNotFound, prefix)
	case len(ids) > 1 && string(ids[0]) != prefix:
		return "", task.Refuse(fmt.Errorf("%q fits more than one task, such as %s and %s: give more of the ID", prefix, ids[0], ids[1]))
	}
	return ids[0], nil
}

// Find returns a task as it was last recorded.
func (c *Calls) Find(ctx context.Context, r api.TaskRequest) (t task.Task, err error) {
	id, anyOwner := task.ID(r.ID), r.Owner == "" && (r.AllOwners || !c.forProduct)
	// One user's "doc-1" must not lead to another's "doc-17", nor to an error that names it.
	if r.Owner == "" && !c.forProduct {
		if id, err = c.Resolve(ctx, r.ID, r.Reader); err != nil {
			return t, err
		}
	}
	if id.Validate() == nil {
		if t, err = c.Host.Store.Get(ctx, id); !errors.Is(err, task.ErrNotFound) && (err != nil || anyOwner || t.Owner == r.Owner) {
			return t, err
		}
	}
	// Another owner's task reads the same as an unknown one.
	if r.Owner == "" && !anyOwner {
		return task.Task{}, fmt.Errorf("%w: %.80q; if it has an owner, give owner or all_owners", task.ErrNotFound, r.ID)
	}
	return task.Task{}, fmt.Errorf("%w: %.80q", task.ErrNotFound, r.ID)
}

func (c *Calls) get(ctx context.Context, r api.GetRequest) (task.Task, error) {
	t, err := c.Find(ctx, r.TaskRequest)
	if err != nil {
		return t, err
	}
	if c.isOwnSession(r.Reader, t) && (r.Wait || !r.Peek) {
		// Its own session is about to have it, so no wake should race this reply.
		defer c.Readers.Hold(t.ID)()
	}
	read := c.Tasks.Get
	if r.Wait {
		read = c.Tasks.Wait
	}
	if t, err = read(ctx, t.ID); err == nil && !r.Peek {
		err = c.markRead(ctx, t, r.Reader)
	}
	return t, err
}

func (c *Calls) isOwnSession(reader task.SessionID, t task.Task) bool {
	return reader != "" && (reader == t.Session || (c.Owns != nil && c.Owns(reader, t.Session)))
}

// markRead takes a result out of the inbox. Only its own session's read cancels its wake.
func (c *Calls) markRead(ctx context.Context, t task.Task, reader task.SessionID) error {
	var err error
	if t.NewsCount() > 0 {
		err = c.Tasks.MarkRead(ctx, t)
	}
	if c.isOwnSession(reader, t) && t.Settled() {
		if c.OwnSessionReads != nil {
			c.OwnSessionReads(reader, t)
		}
		err = errors.Join(err, c.Tasks.Acknowledge(ctx, t.ID))
	}
	if err != nil && !c.shared {
		// On a full disk, the result matters more than its mark. A product repeats the call, and its badge stays right.
		c.Logger.Warn("a read mark was not stored", "task", t.ID, "error", err)
		return nil
	}
	return err
}

// List returns the tasks that pass a filter.
func (c *Calls) List(ctx context.Context, filter task.Filter) ([]task.Task, error) {
	filter.AllOwners = filter.AllOwners || !c.forProduct
	return c.Tasks.List(ctx, filter)
}

func (c *Calls) count(ctx context.Context, filter task.Filter) (api.Counted, error) {
	filter.AllOwners = filter.AllOwners || !c.forProduct
	count, err := c.Tasks.Count(ctx, filter)
	return api.Counted{Count: count}, err
}

func (c *Calls) readOwned(ctx context.Context, r api.OwnerRequest) (api.None, error) {
	if err := task.ValidateName("owner", string(r.Owner)); err != nil {
		return api.None{}, task.Refuse(err)
	}
	return api.None{}, c.Tasks.MarkAllRead(ctx, r.Owner)
}

// Steer makes a request of a task. One that finds nothing to do is no error.
func (c *Calls) Steer(ctx context.Context, r api.TaskRequest, act func(context.Context, task.ID) (task.Task, error)) (api.Steered, error) {
	t, err := c.Find(ctx, r)
	if err != nil {
		return api.Steered{}, err
	}
	if t, err = act(ctx, t.ID); errors.Is(err, rouse.ErrNothingToDo) {
		return api.Steered{Task: t, Unchanged: true}, nil
	}
	return api.Steered{Task: t}, err
}

// steerAndRead is Steer for a request whose reply shows the result.
func (c *Calls) steerAndRead(ctx context.Context, r api.TaskRequest, act func(context.Context, task.ID) (task.Task, error)) (api.Steered, error) {
	steered, err := c.Steer(ctx, r, act)
	if err == nil {
		err = c.markRead(ctx, steered.Task, r.Reader)
	}
	return steered, err
}

func (c *Calls) cancel(ctx context.Context, r api.TaskRequest) (api.Steered, error) {
	return c.steerAndRead(ctx, r, c.Tasks.Cancel)
}

func (c *Calls) dismiss(ctx context.Context, r api.TaskRequest) (api.Steered, error) {
	return c.steerAndRead(ctx, r, c.Tasks.Dismiss)
}

func (c *Calls) accept(ctx context.Context, r api.AcceptRequest) (api.Steered, error) {
	return c.steerAndRead(ctx, r.TaskRequest, func(ctx context.Context, id task.ID) (task.Task, error) {
		return c.Tasks.AcceptSeen(ctx, id, envelope.Acceptance{Changes: r.Changes, AnyProbe: r.AnyProbe})
	})
}

// lastID stands for the caller's newest task, unless a task has this very ID.
const lastID = "last"

// last never gives a session a task of somebody else's, so that one agent's `cancel last`
// cannot stop another's job. A person with no task of their own gets the newest of all.
func (c *Calls) last(ctx context.Context, caller task.SessionID) (task.ID, error) {
	filter := task.Filter{Session: caller, NoSession: caller == "", Limit: 1}
	newest, err := c.Host.Store.List(ctx, filter)
	if err == nil && len(newest) == 0 && caller == "" {
		newest, err = c.Host.Store.List(ctx, task.Filter{Limit: 1})
	}
	switch {
	case err != nil:
		return "", err
	case len(newest) == 0:
		return "", fmt.Errorf("%w: you have started none yet, so none is the last; `starter list` shows everybody's", task.ErrNotFound)
	}
	return newest[0].ID, nil
}
