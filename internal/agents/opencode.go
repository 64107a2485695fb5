package agents

import (
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/task"
)

type openCode struct{}

func (openCode) traits() traits {
	return traits{title: "OpenCode", mcpClient: "opencode", markers: []string{"OPENCODE", "OPENCODE_PID", "ROUSE_OPENCODE_SESSION"}}
}

func (openCode) detect(env program.Env) (Caller, bool) {
	return Caller{Agent: OpenCode, Session: task.SessionID(env.Get("ROUSE_OPENCODE_SESSION"))}, env.Get("OPENCODE") != ""
}
