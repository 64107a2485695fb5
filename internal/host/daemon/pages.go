package daemon

import (
	"context"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// Pages opens the web pages on first use, and returns their addresses: that of one task, or for "" that of the list.
type Pages interface {
	Inbox(id task.ID) (string, error)
	Workflow(id string) (string, error)
}

func (d *Daemon) ui(ctx context.Context, r api.UIRequest) (reply api.UIReply, err error) {
	var t task.Task
	if r.ID != "" {
		if t, err = d.find(ctx, r.ID); err != nil {
			return reply, err
		}
	}
	if reply.Inbox, err = d.Pages.Inbox(t.ID); err != nil {
		return reply, err
	}
	reply.Temporal, err = d.Pages.Workflow(t.Workflow)
	return reply, err
}
