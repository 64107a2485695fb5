package hook

import (
	"context"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/client"
)

// observe sees every event before it is noted, and returns context to add to the reply.
func observe(context.Context, client.Client, agents.Event) (string, error) { return "", nil }
