package activities

import (
	"context"
	"slices"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/store"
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

// Channels lists the sends that a notice of the task needs now.
func (s *Steps) Channels(ctx context.Context, t task.Task) ([]task.Send, error) {
	var names []string
	if s.host.Notifier != nil {
		var err error
		if names, err = s.host.Notifier.Channels(ctx, t); err != nil {
			return nil, s.host.Scrubber(t.ID).Failure(err)
		}
	}
	sends := append([]task.Send{}, s.host.Inbox...)
	for _, name := range names {
		if !slices.ContainsFunc(sends, func(send task.Send) bool { return send.Channel == name }) {
			sends = append(sends, task.Send{Channel: name, State: task.SendPending})
		}
	}
	return sends, nil
}

// Notify sends one notice to one channel.
func (s *Steps) Notify(ctx context.Context, d Delivery) error {
	defer engine.Heartbeat(ctx)()
	scrub := s.host.Scrubber(d.Task.ID)
	// A send is seen through once it has begun, so that its receipt is written.
	sent := s.sending.DoChan(d.ID+" "+d.Channel, func() (any, error) {
		return engine.InTime(context.Background(), func() (any, error) { return nil, s.sendOnce(context.WithoutCancel(ctx), d, scrub) })()
	})
	select {
	case result := <-sent:
		return scrub.Failure(result.Err)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// sendOnce ignores the store's errors: a notice may be sent twice, but not held back.
func (s *Steps) sendOnce(ctx context.Context, d Delivery, scrub engine.Scrubber) error {
	receipt := store.Receipt{Task: d.Task.ID, Notice: d.ID, Channel: d.Channel}
	if delivered, _ := s.host.Store.HasReceipt(ctx, receipt); delivered {
		return nil
	}
	notice := task.Notice{ID: d.ID, Kind: d.Kind, Text: d.Task.NoticeText(!d.HasTail), Task: engine.ConcealWith(d.Task, scrub).Public()}
	if err := s.host.Notifier.Notify(ctx, d.Channel, notice); err != nil {
		return err
	}
	_ = s.host.Store.AddReceipt(ctx, receipt)
	measureDelivery(ctx, d)
	return nil
}
