package agents

import (
	"context"
	"errors"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// geminiSession is set by our BeforeTool hook: Gemini CLI itself tells a command no ID.
const geminiSession = "ROUSE_GEMINI_SESSION"

// gemini has no inbox. It learns of a result with its next tool result or prompt, or by waiting in the background.
type gemini struct{}

func (gemini) traits() traits {
	return traits{
		title: "Gemini CLI", mcpClient: "gemini-cli-mcp-client",
		noSessionFix: "Run `starter setup gemini`, restart it, and call `starter` from its shell tool.",
		markers: []string{
			"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_IDE_SERVER_PORT",
			"GEMINI_CLI_IDE_WORKSPACE_PATH", "GEMINI_CLI_IDE_AUTH_TOKEN", "GEMINI_SESSION_ID", "GEMINI_PROJECT_DIR", "GEMINI_CWD", geminiSession,
		},
	}
}

func (gemini) detect(env program.Env) (Caller, bool) {
	return Caller{Agent: Gemini, Session: task.SessionID(env.Get(geminiSession))}, env.Get("GEMINI_CLI") != ""
}

func (gemini) route(c Caller, env program.Env) Route {
	type settings struct {
		Tools struct {
			Shell struct{ BackgroundCompletionBehavior string }
		}
		Experimental struct{ ModelSteering bool }
	}
	const later = "it has no inbox, so it gets the result with its next tool result or prompt. "
	if s, _ := readSettings[settings](Gemini.ConfigFile(env)); s.Experimental.ModelSteering && s.Tools.Shell.BackgroundCompletionBehavior == "inject" {
		return c.noRoute(later + "To wake itself, it can run `starter wait ID` with is_background set, then end its turn.")
	}
	return c.noRoute(later + `To let it wake itself, set tools.shell.backgroundCompletionBehavior to "inject" and experimental.modelSteering to true in ` + Gemini.ConfigFile(env) + ".")
}

func (gemini) status(context.Context, Caller, program.Env) Status { return Unknown }

func (gemini) send(context.Context, Caller, program.Env, string) error {
	return task.Permanent(errors.ErrUnsupported)
}

func (gemini) resume(_ context.Context, c Caller, env program.Env, text string) (program.Command, error) {
	return program.Command{
		Argv: []string{"gemini", "--resume=" + string(c.Session), "-p", ""}, Env: env, Stdin: []byte(geminiLiteral(text)),
	}, nil
}

// geminiLiteral stops @path from uploading a file.
func geminiLiteral(text string) string { return strings.ReplaceAll(text, "@", `\@`) }
