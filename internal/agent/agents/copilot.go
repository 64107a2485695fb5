package agents

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// copilot tells of its session through hooks. It is woken through our plugin, which it
// calls an extension, and loads only while its experimental features are on.
type copilot struct{}

func (copilot) traits() traits {
	return traits{
		title: "Copilot CLI", mcpClient: "copilot-cli", noSessionFix: "Update Copilot CLI, and call `starter` from its shell tool.",
		markers: []string{"COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_LOADER_PID", "COPILOT_PROJECT_DIR"},
	}
}

func (copilot) detect(env program.Env) (Caller, bool) {
	c := Caller{Agent: Copilot, Session: task.SessionID(env.Get("COPILOT_AGENT_SESSION_ID"))}
	c.PID = parsePID(env.Get("COPILOT_LOADER_PID"))
	return c, c.Session != "" || env.Get("COPILOT_CLI") != ""
}

func copilotSessionDir(c Caller, env program.Env) string {
	return filepath.Join(Copilot.ConfigDir(env), "session-state", string(c.Session))
}

// withPlugin adds the socket that the plugin has left a link to. The plugin is a process of its own, and can set no variable.
func (copilot) withPlugin(c Caller, env program.Env) Caller {
	c.Socket, _ = os.Readlink(filepath.Join(copilotSessionDir(c, env), "rouse.sock"))
	return c
}

func (a copilot) route(c Caller, env program.Env) Route {
	if c = a.withPlugin(c, env); c.Socket == "" {
		return c.noRoute("it loads Rouse's plugin only after `starter setup copilot`, and with --experimental. It gets the result with its next tool result or prompt. " +
			"To wake itself, it can run `starter wait ID` in async mode, then end its turn.")
	}
	return plugin{}.route(c, env)
}

func (a copilot) status(ctx context.Context, c Caller, env program.Env) Status {
	if status := (plugin{}).status(ctx, a.withPlugin(c, env), env); status != Closed && status != Unknown {
		return status
	}
	// With or without the plugin, each process that has the session open keeps a file inuse.PID.lock.
	entries, err := os.ReadDir(copilotSessionDir(c, env))
	switch {
	case err != nil:
		return Unknown
	case slices.ContainsFunc(entries, isLiveCopilotLock):
		return Open
	}
	return Closed
}

func isLiveCopilotLock(entry os.DirEntry) bool {
	rest, isLock := strings.CutPrefix(entry.Name(), "inuse.")
	pid := parsePID(strings.TrimSuffix(rest, ".lock"))
	return isLock && pid != 0 && syscall.Kill(pid, 0) == nil
}

func (a copilot) send(ctx context.Context, c Caller, env program.Env, text string) error {
	return plugin{}.send(ctx, a.withPlugin(c, env), env, text)
}

func (copilot) resume(_ context.Context, c Caller, env program.Env, text string) (program.Command, error) {
	return program.Command{Argv: []string{"copilot", "-s", "--resume=" + string(c.Session)}, Env: env, Stdin: []byte(text)}, nil
}

func (copilot) report(ctx context.Context, shot oneShot, brief string) (string, error) {
	// An empty list would leave every tool on. No flag turns the user's hooks off, so ours are told to stay out.
	shot.env = shot.env.With(ReporterVariable, "1")
	out, err := shot.ask(ctx, brief, "-s", "--available-tools=none", "--no-custom-instructions", "--disable-builtin-mcps", "--disable-mcp-server=rouse")
	return string(out.Stdout), err
}
