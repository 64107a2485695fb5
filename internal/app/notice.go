package app

import (
	"context"
	"slices"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// notifier adds the channel task.App for the tasks of the app.
type notifier struct {
	app
	others parts.Notifier
}

func (n notifier) Channels(ctx context.Context, t task.Task) (names []string, err error) {
	picked := t.Delivery.Notify
	if t.AtApp() && (len(picked) == 0 || slices.Contains(picked, task.App)) {
		names = []string{task.App}
	}
	if n.others == nil || (t.AtApp() && slices.Equal(picked, []string{task.App})) {
		return names, nil
	}
	others, err := n.others.Channels(ctx, t)
	return append(names, others...), err
}

func (n notifier) Notify(ctx context.Context, channel string, notice task.Notice) error {
	if channel != task.App || !notice.Task.AtApp() {
		return n.others.Notify(ctx, channel, notice)
	}
	return tell(ctx, n.address(), notice.ID, api.AppNotice{AppCall: about(api.CallNotice, notice.Task), Notice: notice})
}
