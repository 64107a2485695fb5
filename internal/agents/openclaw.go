package agents

import (
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/task"
)

type openClaw struct{}

func (openClaw) traits() traits {
	return traits{title: "OpenClaw", mcpClient: "openclaw", markers: []string{"OPENCLAW_SHELL", "ROUSE_OPENCLAW_SESSION"}}
}

func (openClaw) detect(env program.Env) (Caller, bool) {
	return Caller{Agent: OpenClaw, Session: task.SessionID(env.Get("ROUSE_OPENCLAW_SESSION"))}, env.Get("OPENCLAW_SHELL") != ""
}
