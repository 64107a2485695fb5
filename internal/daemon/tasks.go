package daemon

import (
	"context"
	"errors"
	"fmt"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// resolve returns the ID that is, or alone starts with, prefix.
func (d *Daemon) resolve(ctx context.Context, prefix string) (task.ID, error) {
	const shown = 2
	ids, err := d.ledger.IDs(ctx, prefix, shown)
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0 || prefix == "":
		return "", fmt.Errorf("%w: %.80q; `starter list` shows the tasks", task.ErrNotFound, prefix)
	case len(ids) > 1 && string(ids[0]) != prefix:
		return "", task.Refuse(fmt.Errorf("%q fits more than one task, such as %s and %s: give more of the ID", prefix, ids[0], ids[1]))
	}
	return ids[0], nil
}

// find returns a task as it was last recorded.
func (d *Daemon) find(ctx context.Context, prefix string) (task.Task, error) {
	id, err := d.resolve(ctx, prefix)
	if err != nil {
		return task.Task{}, err
	}
	return d.ledger.Get(ctx, id)
}

func (d *Daemon) get(ctx context.Context, r api.GetRequest) (task.Task, error) {
	t, err := d.find(ctx, r.ID)
	if err != nil {
		return t, err
	}
	if r.Reader != "" && r.Reader == t.Session && (r.Wait || !r.Peek) {
		// Its own session is about to have it, so no wake should race this reply.
		defer d.readers.Hold(t.ID)()
	}
	read := d.tasks.Get
	if r.Wait {
		read = d.tasks.Wait
	}
	if t, err = read(ctx, t.ID); err == nil && !r.Peek {
		d.markRead(ctx, t, r.Reader)
	}
	return t, err
}

// markRead takes a result out of the inbox. Only its own session's read cancels its wake.
func (d *Daemon) markRead(ctx context.Context, t task.Task, reader task.SessionID) {
	var err error
	if t.NewsCount() > 0 {
		err = d.tasks.MarkRead(ctx, t)
	}
	if reader != "" && reader == t.Session && t.Settled() {
		err = errors.Join(err, d.tasks.Acknowledge(ctx, t.ID))
	}
	if err != nil {
		d.Logger.Warn("a read mark was not stored", "task", t.ID, "error", err)
	}
}

func (d *Daemon) steer(ctx context.Context, r api.TaskRequest, act func(context.Context, task.ID) (task.Task, error)) (api.Steered, error) {
	id, err := d.resolve(ctx, r.ID)
	if err != nil {
		return api.Steered{}, err
	}
	t, err := act(ctx, id)
	if errors.Is(err, rouse.ErrNothingToDo) {
		return api.Steered{Task: t, Unchanged: true}, nil
	}
	return api.Steered{Task: t}, err
}

// steerAndRead is steer for a request whose reply shows the result.
func (d *Daemon) steerAndRead(ctx context.Context, r api.TaskRequest, act func(context.Context, task.ID) (task.Task, error)) (api.Steered, error) {
	steered, err := d.steer(ctx, r, act)
	if err == nil {
		d.markRead(ctx, steered.Task, r.Reader)
	}
	return steered, err
}

func (d *Daemon) cancel(ctx context.Context, r api.TaskRequest) (api.Steered, error) {
	return d.steerAndRead(ctx, r, d.tasks.Cancel)
}

func (d *Daemon) dismiss(ctx context.Context, r api.TaskRequest) (api.Steered, error) {
	return d.steerAndRead(ctx, r, d.tasks.Dismiss)
}

func (d *Daemon) accept(ctx context.Context, r api.AcceptRequest) (api.Steered, error) {
	return d.steerAndRead(ctx, r.TaskRequest, func(ctx context.Context, id task.ID) (task.Task, error) {
		return d.tasks.AcceptSeen(ctx, id, envelope.Acceptance{Reasons: r.Reasons, Changes: r.Changes})
	})
}

func (d *Daemon) redeliver(ctx context.Context, r api.TaskRequest) (api.Steered, error) {
	return d.steer(ctx, r, d.tasks.Redeliver)
}

// ended hears from a supervisor. If this process is not the one that was
// watching the job, the workflow need not wait to find that out.
func (d *Daemon) ended(ctx context.Context, r api.TaskRequest) (api.None, error) {
	t, open := d.open.get(task.ID(r.ID))
	if !open || t.Outcome != nil || d.runner.attached.Held(t.ID) {
		return api.None{}, nil
	}
	return api.None{}, d.tasks.Reattach(ctx, t.ID)
}
