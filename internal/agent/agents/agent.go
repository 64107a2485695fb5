package agents

import (
	"context"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// agent is what differs from one agent to the next. Logic that they share stays outside.
type agent interface {
	traits() traits
	// detect reads the markers that the agent leaves for the commands it runs.
	detect(env program.Env) (Caller, bool)

	// The next four are called only for a Caller with a session.
	route(c Caller, env program.Env) Route
	status(ctx context.Context, c Caller, env program.Env) Status
	// send is called only if the route is live and the session may be open.
	send(ctx context.Context, c Caller, env program.Env, text string) error
	resume(ctx context.Context, c Caller, env program.Env, text string) (program.Command, error)

	report(ctx context.Context, shot oneShot, brief string) (string, error)
}

// traits are an agent's plain facts.
type traits struct {
	title string
	// markers are the variables that tie a process to one of its sessions.
	markers []string
	// mcpClient is the name by which it greets an MCP server.
	mcpClient string
	// noSessionFix says how to mend a call that came with no session ID.
	noSessionFix string
}
