package agents

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/task"
)

// openCode is woken through our plugin, which listens on an owner-only socket.
// OpenCode itself tells a command no session ID, and by default opens no port.
type openCode struct{}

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

func (a openCode) route(c Caller, _ program.Env) Route {
	if c.Socket == "" {
		return c.noRoute("Rouse's plugin is not listening. " + a.traits().noSessionFix)
	}
	return Route{Live: true, Text: "OpenCode will be woken in this session, through Rouse's plugin."}
}

type pluginRequest struct {
	Session task.SessionID `json:"session"`
	Text    string         `json:"text,omitempty"`
}

func askPlugin(ctx context.Context, c Caller, path, text string) (request.Reply, error) {
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, c.Socket) },
	}
	call := request.Request{URL: "http://plugin" + path, Alias: OpenCode.Title(), Transport: transport}
	return request.PostJSON(ctx, call, pluginRequest{c.Session, text})
}

func (openCode) status(ctx context.Context, c Caller, _ program.Env) Status {
	if c.Socket == "" {
		return Unknown
	}
	reply, err := askPlugin(ctx, c, "/status", "")
	switch status := Status(reply.Body); {
	case nobodyListens(err):
		return Closed
	case status == Open || status == Busy || status == Replaced:
		return status
	}
	return Unknown
}

func (openCode) send(ctx context.Context, c Caller, _ program.Env, text string) error {
	reply, err := askPlugin(ctx, c, "/wake", text)
	if err != nil {
		return err
	}
	return replyError(reply, string(reply.Body))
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
