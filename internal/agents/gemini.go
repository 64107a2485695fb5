package agents

import (
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/task"
)

type gemini struct{}

func (gemini) traits() traits {
	return traits{title: "Gemini CLI", mcpClient: "gemini-cli-mcp-client", markers: []string{"GEMINI_CLI", "ROUSE_GEMINI_SESSION"}}
}

func (gemini) detect(env program.Env) (Caller, bool) {
	return Caller{Agent: Gemini, Session: task.SessionID(env.Get("ROUSE_GEMINI_SESSION"))}, env.Get("GEMINI_CLI") != ""
}
