package agents

import "github.com/rouse/rouse/internal/program"

// agent is one agent's own ways. Logic that they share stays outside.
type agent interface {
	traits() traits
	// detect reads the markers that the agent leaves for the commands it runs.
	detect(env program.Env) (Caller, bool)
}

// traits are an agent's plain facts.
type traits struct {
	title string
	// markers are the variables that tie a process to one of its sessions.
	markers []string
	// mcpClient is the name by which it greets an MCP server.
	mcpClient string
}
