package agents

import (
	"context"
	"errors"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// pi is woken through our plugin, which Pi calls an extension. It gets no MCP server: it has
// no sandbox that would call for one, and its calls name no session, so their jobs could wake nobody.
type pi struct{ plugin }

func (pi) traits() traits {
	return traits{
		title: "Pi", noSessionFix: "Run `starter setup pi`, restart it, and call `starter` from its bash tool.",
		markers: []string{"PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE", "ROUSE_PI_SOCKET", "ROUSE_PI_SESSION", "ROUSE_PI_PID"},
	}
}

func (pi) detect(env program.Env) (Caller, bool) {
	c := Caller{Agent: Pi, Session: task.SessionID(env.Get("PI_SESSION_ID")), File: env.Get("PI_SESSION_FILE")}
	// A Pi without the plugin passes on what an outer one's plugin set.
	if env.Get("ROUSE_PI_SESSION") == string(c.Session) {
		c.Socket, c.PID = env.Get("ROUSE_PI_SOCKET"), parsePID(env.Get("ROUSE_PI_PID"))
	}
	return c, c.Session != "" || env.Get("PI_CODING_AGENT") != ""
}

// resume names the session's file. Given an ID that it does not find in this directory, Pi does nothing and exits 0.
func (pi) resume(_ context.Context, c Caller, env program.Env, text string) (program.Command, error) {
	if c.File == "" {
		return program.Command{}, task.Permanent(errors.New("the session cannot be resumed, since Pi did not save it"))
	}
	return program.Command{Argv: []string{"pi", "-p", "--session", c.File}, Env: env, Stdin: []byte(text)}, nil
}

func (pi) report(ctx context.Context, shot oneShot, brief string) (string, error) {
	args := []string{"-p", "--no-tools", "--no-extensions", "--no-mcp", "--no-skills", "--no-context-files", "--no-session", "--system-prompt", reporterRole}
	if shot.model != "" {
		// Pi takes no flag with an equals sign.
		args = append(args, "--model", shot.model)
	}
	out, err := shot.run(ctx, brief, args...)
	return string(out.Stdout), err
}
