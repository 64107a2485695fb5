package hook

import (
	"context"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/front/follow"
)

// observe sees every event before it is noted, and returns context to add to the reply.
func observe(ctx context.Context, worker client.Client, event agents.Event) (string, error) {
	return follow.Observe(ctx, worker, event)
}
