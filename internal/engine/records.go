package engine

import (
	"context"

	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// TellChange calls the host's OnChange. A panic in it must not hold back a notice.
func TellChange(ctx context.Context, h Host, change task.Change) {
	if h.OnChange == nil {
		return
	}
	_, err := InTime(ctx, func() (struct{}, error) {
		h.OnChange(ctx, change)
		return struct{}{}, nil
	})()
	if err != nil {
		h.Logger.Warn("OnChange failed", "kind", change.Kind, "error", err)
	}
}

// RetellChange serves a record that turns out to be outdated. The later one may
// be the same record, stored by a worker that died before it could tell the host.
func (h Host) RetellChange(ctx context.Context, id task.ID) {
	if h.OnChange == nil {
		return
	}
	if stored, err := h.Store.Get(ctx, id); err == nil && len(stored.Notices) > 0 {
		TellChange(ctx, h, stored.LastChange())
	}
}

// Put makes t the record after the one whose revision it has. It reports false if the store has a later one.
func Put(ctx context.Context, h Host, t task.Task) (stored bool, err error) {
	t.Revision++
	if stored, err := h.Store.Put(ctx, t, t.Revision-1); !stored {
		return false, err
	}
	h.tellRecorder(ctx, t)
	return true, nil
}

// tellRecorder only logs a failure, since a recorder must not hold back a notice.
func (h Host) tellRecorder(ctx context.Context, t task.Task) {
	if keeper, ok := h.Runner.(parts.Keeper); ok {
		keeper.Recorded(t)
	}
	if h.Recorder == nil {
		return
	}
	if err := h.Recorder.Record(ctx, t); err != nil {
		h.Logger.Warn("the recorder failed", "task", t.ID, "error", h.Scrubber(t.ID).Line(err.Error()))
	}
}

// Await returns the first record of a task for which done holds.
func Await(ctx context.Context, s store.Store, id task.ID, done func(task.Task) bool) (task.Task, error) {
	changed, stop := s.Watch(id)
	defer stop()
	for {
		if t, err := s.Get(ctx, id); err != nil || done(t) {
			return t, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return task.Task{}, ctx.Err()
		}
	}
}

// Records reads and adds the tasks of a host's store.
type Records struct{ host Host }

// Records returns the host's.
func (h Host) Records() Records { return Records{h} }

// Get returns a task, or task.ErrNotFound.
func (r Records) Get(ctx context.Context, id task.ID) (task.Task, error) {
	return r.host.Store.Get(ctx, id)
}

// Add stores a new task, and tells the host's recorder.
func (r Records) Add(ctx context.Context, t task.Task) error {
	if err := t.ValidateSize(); err != nil {
		return err
	}
	if err := r.host.Store.Add(ctx, t); err != nil {
		return err
	}
	r.host.tellRecorder(ctx, t)
	return nil
}
