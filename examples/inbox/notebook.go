package main

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/task"
)

// notebook stands for the application: one summary, and an assistant to wake.
type notebook struct {
	summary atomic.Value
	// think stands for a model's slowness, and assistant for a turn of the conversation.
	think     func(ctx context.Context, id task.ID) error
	assistant func(rouse.WakeMessage)
}

func (n *notebook) summarize(ctx context.Context, t task.Task, _ io.Writer) (string, error) {
	return "the summary by " + string(t.ID), n.think(ctx, t.ID)
}

// Apply implements rouse.Applier. The plugin holds the lock, and calls it once for each task.
func (n *notebook) Apply(ctx context.Context, t task.Task, gate rouse.Gate) error {
	if gate(ctx).Proceed {
		n.summary.Store(t.Result)
	}
	return nil
}

func (n *notebook) tellAssistant(_ context.Context, message rouse.WakeMessage) (task.Wake, error) {
	n.assistant(message)
	return task.Wake{State: task.WakeAcknowledged}, nil
}
