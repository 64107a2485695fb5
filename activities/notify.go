package activities

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse/task"
)

// headStart is how long a send may hold its workflow before an ordinary activity takes it over.
const headStart = 500 * time.Millisecond

// Audience is the channels that should hear of a task.
type Audience struct {
	Channels []string `json:"channels"`
	// KeepsReceipts is the host's.
	KeepsReceipts bool `json:"keeps_receipts,omitempty"`
}

// Delivery is one notice on its way to one channel.
type Delivery struct {
	Channel string          `json:"channel"`
	ID      string          `json:"id"`
	Kind    task.NoticeKind `json:"kind"`
	// HasTail is set when an earlier notice brought the tail to this channel.
	HasTail bool `json:"has_tail,omitempty"`
	// Brief is set for a try that waits only a moment for the send to end.
	Brief bool      `json:"brief,omitempty"`
	Task  task.Task `json:"task"`
}

// Channels names the channels that should hear of the task now.
func (s *Steps) Channels(ctx context.Context, t task.Task) (Audience, error) {
	names, err := s.host.Notifier.Channels(ctx, t)
	return Audience{Channels: names, KeepsReceipts: s.host.KeepsReceipts}, s.host.scrubber(t.ID).failure(err)
}

// Notify sends one notice to one channel. Only a brief try can leave it under way.
func (s *Steps) Notify(ctx context.Context, d Delivery) (task.SendState, error) {
	defer heartbeat(ctx)()
	if d.Brief {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, headStart)
		defer cancel()
	}
	scrub := s.host.scrubber(d.Task.ID)
	notice := task.Notice{ID: d.ID, Kind: d.Kind, Text: d.Task.NoticeText(!d.HasTail), Task: conceal(d.Task, scrub)}
	switch err := s.host.Notifier.Notify(ctx, d.Channel, notice); {
	case err == nil:
		measureDelivery(ctx, d)
		return task.SendDelivered, nil
	case d.Brief && errors.Is(err, ctx.Err()):
		return task.SendPending, nil
	default:
		return "", scrub.failure(err)
	}
}
