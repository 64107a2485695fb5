package agents

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// openCode is woken through our plugin, which listens on an owner-only socket.
// OpenCode itself tells a command no session ID, and by default opens no port.
type openCode struct{ plugin }

func (openCode) traits() traits {
	return traits{
		title: "OpenCode", mcpClient: "opencode",
		noSessionFix: "Run `starter setup opencode`, restart it, and call `starter` from its shell tool.",
		markers:      []string{"OPENCODE", "OPENCODE_PID", "AGENT", "ROUSE_OPENCODE_SESSION", "ROUSE_OPENCODE_SOCKET", "ROUSE_OPENCODE_PID"},
	}
}

func (openCode) detect(env program.Env) (Caller, bool) {
	c := Caller{Agent: OpenCode, PID: parsePID(env.Get("OPENCODE_PID"))}
	// An OpenCode without the plugin passes on what an outer one's plugin set.
	if env.Get("ROUSE_OPENCODE_PID") == env.Get("OPENCODE_PID") {
		c.Session, c.Socket = task.SessionID(env.Get("ROUSE_OPENCODE_SESSION")), env.Get("ROUSE_OPENCODE_SOCKET")
	}
	return c, env.Get("OPENCODE") != ""
}

// anotherOpenCode reports whether our plugin listens in any other of the user's
// OpenCodes. A plugin learns which session its window shows only at a prompt.
func anotherOpenCode(ctx context.Context, c Caller) bool {
	const prefix = "rouse-"
	folder := filepath.Dir(c.Socket)
	if !strings.HasPrefix(filepath.Base(folder), prefix) {
		return false
	}
	siblings, _ := os.ReadDir(filepath.Dir(folder))
	return slices.ContainsFunc(siblings, func(sibling fs.DirEntry) bool {
		if !strings.HasPrefix(sibling.Name(), prefix) {
			return false
		}
		if info, err := sibling.Info(); err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			return false
		}
		return !abandoned(ctx, filepath.Join(filepath.Dir(folder), sibling.Name(), filepath.Base(c.Socket)))
	})
}

func (openCode) resume(ctx context.Context, c Caller, env program.Env, text string) (program.Command, error) {
	if anotherOpenCode(ctx, c) {
		return program.Command{}, task.Permanent(errors.New("the session was not resumed, since an OpenCode that is open may be showing it. The result is offered at its next prompt"))
	}
	return program.Command{Argv: []string{"opencode", "run", "--session=" + string(c.Session)}, Env: env, Stdin: []byte(text)}, nil
}
