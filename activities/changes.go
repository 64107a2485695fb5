package activities

import (
	"context"

	"github.com/rouse/rouse/task"
)

// TellChange calls the host's OnChange. A panic in it must not hold back a notice.
func TellChange(ctx context.Context, h Host, change task.Change) {
	if h.OnChange == nil {
		return
	}
	_, err := inTime(ctx, func() (struct{}, error) {
		h.OnChange(ctx, change)
		return struct{}{}, nil
	})()
	if err != nil {
		Logger(h).Warn("OnChange failed", "kind", change.Kind, "error", err)
	}
}

// retellChange serves a record that turns out to be outdated. The later one may
// be the same record, stored by a worker that died before it could tell the host.
func (h Host) retellChange(ctx context.Context, id task.ID) {
	if h.OnChange == nil {
		return
	}
	if stored, err := h.Store.Get(ctx, id); err == nil && len(stored.Notices) > 0 {
		TellChange(ctx, h, stored.LastChange())
	}
}
