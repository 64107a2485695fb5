package hook

import (
	"context"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/client"
	"github.com/rouse/rouse/internal/follow"
)

// observe sees every event before it is noted, and returns context to add to the reply.
func observe(ctx context.Context, worker client.Client, event agents.Event) (string, error) {
	return follow.Observe(ctx, worker, event)
}
