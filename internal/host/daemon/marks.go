package daemon

import (
	"context"
	"errors"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// records lists tasks without judging their verdicts again.
func (d *Daemon) records(ctx context.Context, filter task.Filter) ([]task.Task, error) {
	if err := filter.Validate(); err != nil {
		return nil, err
	}
	return d.ledger.List(ctx, filter)
}

// mark cancels no wake, and changes nothing of what an accept covers.
func (d *Daemon) mark(ctx context.Context, r api.MarkRequest) (api.None, error) {
	for _, seen := range r.Read {
		t, err := d.ledger.Get(ctx, seen.ID)
		if err == nil && len(t.Notices) <= seen.News {
			// News that is still to be told has not been seen.
			err = d.ledger.MarkRead(ctx, t.Public())
		}
		if err != nil && !errors.Is(err, task.ErrNotFound) {
			return api.None{}, err
		}
	}
	for _, id := range r.Unread {
		if err := d.ledger.MarkUnread(ctx, id); err != nil {
			return api.None{}, err
		}
	}
	return api.None{}, nil
}
