package agents

import (
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/task"
)

type claude struct{}

func (claude) traits() traits {
	return traits{title: "Claude Code", mcpClient: "claude-code", markers: []string{"CLAUDECODE", "CLAUDE_PID", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT"}}
}

func (claude) detect(env program.Env) (Caller, bool) {
	c := Caller{Agent: Claude, Session: task.SessionID(env.Get("CLAUDE_CODE_SESSION_ID")), PID: parsePID(env.Get("CLAUDE_PID")), Socket: env.Get("CLAUDE_CODE_MESSAGING_SOCKET"), Token: env.Get("CLAUDE_CODE_MESSAGING_TOKEN")}
	return c, c.Session != "" || env.Get("CLAUDECODE") != ""
}
