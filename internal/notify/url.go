package notify

import (
	"context"
	"errors"

	"github.com/nicholas-fedor/shoutrrr"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"

	"github.com/rouse/rouse/task"
)

// URL is a service that shoutrrr knows, by its URL.
type URL string

// Check implements Channel.
func (u URL) Check() error {
	_, err := shoutrrr.CreateSender(string(u))
	return err
}

// Send implements Channel.
func (u URL) Send(_ context.Context, notice task.Notice) error {
	sender, err := shoutrrr.CreateSender(string(u))
	if err != nil {
		return task.Permanent(err)
	}
	return errors.Join(sender.Send(notice.Text, &types.Params{})...)
}
