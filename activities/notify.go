package activities

import (
	"context"

	"github.com/rouse/rouse/task"
)

// Delivery is one notice on its way to one channel.
type Delivery struct {
	Channel string          `json:"channel"`
	ID      string          `json:"id"`
	Kind    task.NoticeKind `json:"kind"`
	// HasTail is set when an earlier notice brought the tail to this channel.
	HasTail bool      `json:"has_tail,omitempty"`
	Task    task.Task `json:"task"`
}

// Channels names the channels that should hear of the task now.
func (s *Steps) Channels(ctx context.Context, t task.Task) ([]string, error) {
	names, err := s.host.Notifier.Channels(ctx, t)
	return names, s.host.scrubber(t.ID).failure(err)
}

// Notify sends one notice to one channel.
func (s *Steps) Notify(ctx context.Context, d Delivery) error {
	defer heartbeat(ctx)()
	scrub := s.host.scrubber(d.Task.ID)
	notice := task.Notice{ID: d.ID, Kind: d.Kind, Text: d.Task.NoticeText(!d.HasTail), Task: conceal(d.Task, scrub)}
	return scrub.failure(s.host.Notifier.Notify(ctx, d.Channel, notice))
}
