package agents

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

const claudeBypass = "bypassPermissions"

// claude is woken through the inbox socket of the session's process.
type claude struct{}

func (claude) traits() traits {
	return traits{
		title: "Claude Code", mcpClient: "claude-code", noSessionFix: "Update Claude Code, or call from its Bash tool.",
		markers: []string{
			"CLAUDECODE", "CLAUDE_PID", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
			"CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_ENTRYPOINT",
			"CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS", "CLAUDE_PROJECT_DIR",
			"CLAUDE_ENV_FILE", "CLAUDE_EFFORT", "AI_AGENT",
		},
	}
}

func (claude) detect(env program.Env) (Caller, bool) {
	c := Caller{
		Agent: Claude, Session: task.SessionID(env.Get("CLAUDE_CODE_SESSION_ID")), PID: parsePID(env.Get("CLAUDE_PID")),
		Socket: env.Get("CLAUDE_CODE_MESSAGING_SOCKET"), Token: env.Get("CLAUDE_CODE_MESSAGING_TOKEN"),
		Headless: env.Get("CLAUDE_CODE_SESSION_ATTENDED") == "0",
	}
	return c, c.Session != "" || env.Get("CLAUDECODE") != ""
}

type claudeSettings struct {
	CrossSessionInbound string
	Permissions         struct{ DefaultMode string }
	Hooks               hookSettings
}

// holds reports whether the session would hold, for approval, a message from a process that is not its own hook.
func (s claudeSettings) holds(c Caller) bool {
	if s.CrossSessionInbound == "accept" {
		return false
	}
	if c.Mode != "" {
		return c.Mode == claudeBypass
	}
	// No hook has told the mode, so take the one it started in.
	argv := supervisor.Arguments(c.PID)
	if slices.ContainsFunc(argv, func(arg string) bool { return strings.HasPrefix(arg, "--permission-mode") }) {
		return slices.Contains(argv, claudeBypass) || slices.Contains(argv, "--permission-mode="+claudeBypass)
	}
	return slices.Contains(argv, "--dangerously-skip-permissions") || s.Permissions.DefaultMode == claudeBypass
}

func (claude) route(c Caller, env program.Env) Route {
	settings, _ := readSettings[claudeSettings](Claude.ConfigFile(env))
	held := settings.holds(c)
	switch inbound := settings.CrossSessionInbound; {
	case c.Socket == "":
		return c.noRoute("this session has no inbox socket. It needs version 2.1.224 or later, without --bare, and not on Bedrock, Google Cloud or Foundry.")
	case inbound == "hold" || inbound == "refuse":
		return c.noRoute(fmt.Sprintf("crossSessionInbound is %q. Remove it from %s.", inbound, Claude.ConfigFile(env)))
	case c.Headless:
		return Route{Live: true, Text: "Claude Code runs headless, so it will be woken only if it is still running. With --resume a closed session is continued."}
	case held && !settings.Hooks.has("Stop", HookArgs(Claude, true)):
		return c.noRoute("in bypass-permissions mode it takes messages only from its own hooks. Run `starter setup claude` and restart it.")
	case held:
		return Route{Live: true, Text: "Claude Code will be woken in this session, through its Stop hook."}
	}
	return Route{Live: true, Text: "Claude Code will be woken in this session, through its inbox socket."}
}

func (claude) status(ctx context.Context, c Caller, env program.Env) Status {
	_, status := locateClaude(ctx, c, env)
	return status
}

func (claude) send(ctx context.Context, c Caller, env program.Env, text string) error {
	c, _ = locateClaude(ctx, c, env)
	if settings, _ := readSettings[claudeSettings](Claude.ConfigFile(env)); settings.holds(c) {
		return ErrNeedsRelay
	}
	return postToClaude(ctx, c, text)
}

func postToClaude(ctx context.Context, c Caller, text string) error {
	type message struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	}
	type frame struct {
		Type    string         `json:"type"`
		Token   string         `json:"token,omitempty"`
		Session task.SessionID `json:"session_id,omitempty"`
		Message message        `json:"message,omitzero"`
	}
	// Without the session's ID, a frame sent after /clear lands in the new conversation.
	frames := []frame{{Type: "auth", Token: c.Token}, {Type: "user", Session: c.Session, Message: message{"user", text}}}
	if c.Token == "" {
		frames = frames[1:]
	}
	conn, err := dial(ctx, c.Socket)
	if err != nil {
		return fmt.Errorf("cannot reach Claude Code: %w", err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	for _, frame := range frames {
		if err := json.NewEncoder(conn).Encode(frame); err != nil {
			return fmt.Errorf("cannot write to Claude Code: %w", err)
		}
	}
	return nil
}

func (claude) resume(_ context.Context, c Caller, env program.Env, text string) (program.Command, error) {
	return program.Command{
		Argv: []string{"claude", "-p", "--resume=" + string(c.Session)}, Env: withoutAttachments(env), Stdin: []byte(text),
	}, nil
}

// withoutAttachments stops @/a/path in a prompt from uploading that file.
func withoutAttachments(env program.Env) program.Env {
	return env.With("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
}
