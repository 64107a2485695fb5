package agents

import (
	"os"
	"slices"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// DetectMCP finds the agent behind one MCP call, from the client's name, the
// call's _meta and the server's environment. Call it in the server, for each
// call: one server outlives many conversations.
func DetectMCP(client string, meta map[string]any, env program.Env) Caller {
	at := slices.IndexFunc(Names(), func(name Name) bool { return client != "" && name.agent().traits().mcpClient == client })
	if at < 0 {
		return Caller{}
	}
	c := Caller{Agent: Names()[at]}
	switch c.Agent {
	case Codex:
		thread, _ := meta["threadId"].(string)
		c.Session = task.SessionID(thread)
	case Copilot:
		c, _ = copilot{}.detect(env)
	case Claude:
		c = currentClaude(env, ancestors(os.Getppid()))
	}
	return c
}

// HasMCP reports whether setup gives the agent our MCP server.
func (n Name) HasMCP() bool { return n.agent() != nil && n.agent().traits().mcpClient != "" }

// currentClaude asks the nearest Claude Code above the server for its session.
// The ID in the server's environment is stale after /clear, and is never used.
func currentClaude(env program.Env, chain []process) Caller {
	c, _ := claude{}.detect(env)
	records, _ := claudeRecords(env)
	for _, p := range chain {
		at := slices.IndexFunc(records, func(r claudeRecord) bool { return r.PID == p.pid })
		if at >= 0 {
			if records[at].Socket != c.Socket {
				c.Token = ""
			}
			c.Session, c.PID, c.Socket = records[at].Session, p.pid, records[at].Socket
			return c
		}
		if p.runs(Claude) {
			break
		}
	}
	return Caller{Agent: Claude}
}
