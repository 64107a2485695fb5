package agents

import (
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/task"
)

type codex struct{}

func (codex) traits() traits {
	return traits{title: "Codex", mcpClient: "codex-mcp-client", markers: []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID"}}
}

func (codex) detect(env program.Env) (Caller, bool) {
	c := Caller{Agent: Codex, Session: task.SessionID(env.Get("CODEX_THREAD_ID"))}
	return c, c.Session != ""
}
