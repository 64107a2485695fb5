package daemon

import (
	"context"
	"errors"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

func (d *Daemon) find(ctx context.Context, prefix string) (task.Task, error) {
	if t, ok := d.records.ifOpen(task.ID(prefix)); ok {
		return t, nil
	}
	id, err := d.ledger.Resolve(prefix)
	if err != nil {
		return task.Task{}, err
	}
	return d.records.Get(ctx, id)
}

func (d *Daemon) get(ctx context.Context, r api.GetRequest) (task.Task, error) {
	t, err := d.find(ctx, r.ID)
	if err != nil {
		return t, err
	}
	if r.Wait {
		defer d.reading(t, r.Reader)()
		if t, err = d.tasks.Wait(ctx, t.ID); err != nil {
			return t, err
		}
	}
	if !r.Peek {
		d.markRead(t, r.Reader)
	}
	return t, nil
}

// reading holds back a task's wake while its own session waits for it.
func (d *Daemon) reading(t task.Task, reader task.SessionID) (done func()) {
	if reader == "" || reader != t.Session {
		return func() {}
	}
	release := d.readers.hold(t.ID)
	return func() {
		release()
		d.courier.Poke(t.Session)
	}
}

// markRead takes a result out of the inbox. Only its own session's read cancels its wake.
func (d *Daemon) markRead(t task.Task, reader task.SessionID) {
	if t.NewsCount() == 0 {
		return
	}
	if err := d.ledger.MarkRead(t); err != nil {
		d.Logger.Warn("a read mark was not stored", "task", t.ID, "error", err)
	}
	if reader != "" && reader == t.Session && t.Settled() {
		d.sessionHas(t.ID)
	}
}

func (d *Daemon) list(_ context.Context, filter task.Filter) ([]task.Task, error) {
	if err := filter.Validate(); err != nil {
		return nil, err
	}
	return d.ledger.List(filter)
}

// steer runs one request at a time on a task, so that a second accept sees the first one's effect.
func (d *Daemon) steer(ctx context.Context, r api.TaskRequest, act func(context.Context, task.ID) (task.Task, error)) (api.Steered, error) {
	t, err := d.find(ctx, r.ID)
	if err != nil {
		return api.Steered{}, err
	}
	unlock, err := d.perTask.lock(ctx, t.ID)
	if err != nil {
		return api.Steered{}, err
	}
	defer unlock()
	t, err = act(ctx, t.ID)
	if errors.Is(err, rouse.ErrNothingToDo) {
		return api.Steered{Task: t, Unchanged: true}, nil
	}
	return api.Steered{Task: t}, err
}

// steerAndRead is steer for a request whose reply shows the result.
func (d *Daemon) steerAndRead(ctx context.Context, r api.TaskRequest, act func(context.Context, task.ID) (task.Task, error)) (api.Steered, error) {
	steered, err := d.steer(ctx, r, act)
	if err == nil {
		d.markRead(steered.Task, r.Reader)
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
		return d.tasks.Accept(ctx, id, r.Reasons...)
	})
}

func (d *Daemon) redeliver(ctx context.Context, r api.TaskRequest) (api.Steered, error) {
	return d.steer(ctx, r, d.tasks.Redeliver)
}

// ended hears from a supervisor. If this process is not the one that was
// watching the job, the workflow need not wait to find that out.
func (d *Daemon) ended(ctx context.Context, r api.TaskRequest) (api.None, error) {
	t, open := d.records.ifOpen(task.ID(r.ID))
	if !open || t.Outcome != nil || d.runner.attached.held(t.ID) {
		return api.None{}, nil
	}
	return api.None{}, d.tasks.Reattach(ctx, t.ID)
}
