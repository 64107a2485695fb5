package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/titanous/json5"

	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/task"
)

// openCode is woken through our plugin, which listens on an owner-only socket.
// OpenCode itself tells a command no session ID, and by default opens no port.
type openCode struct{}

func (openCode) traits() traits {
	return traits{
		title: "OpenCode", mcpClient: "opencode",
		anonymous: "Run `starter setup opencode`, restart it, and call `starter` from its shell tool.",
		markers:   []string{"OPENCODE", "OPENCODE_PID", "AGENT", "ROUSE_OPENCODE_SESSION", "ROUSE_OPENCODE_SOCKET", "ROUSE_OPENCODE_PID"},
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
		return c.noRoute("Rouse's plugin is not listening. " + a.traits().anonymous)
	}
	return Route{Live: true, Text: "OpenCode will be woken in this session, through Rouse's plugin."}
}

type pluginRequest struct {
	Session task.SessionID `json:"session"`
	Text    string         `json:"text,omitempty"`
}

func askPlugin(ctx context.Context, c Caller, path, text string) (response, error) {
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, c.Socket) }}
	return post(ctx, transport, "http://plugin"+path, nil, pluginRequest{c.Session, text})
}

func (openCode) status(ctx context.Context, c Caller, _ program.Env) Status {
	if c.Socket == "" {
		return Unknown
	}
	reply, err := askPlugin(ctx, c, "/status", "")
	switch status := Status(reply.body); {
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
		return fmt.Errorf("cannot reach OpenCode: %w", err)
	}
	return reply.failure(OpenCode.Title(), string(reply.body))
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
		conn, err := dial(ctx, filepath.Join(filepath.Dir(folder), sibling.Name(), filepath.Base(c.Socket)))
		if err == nil {
			conn.Close()
		}
		return !nobodyListens(err)
	})
}

func (openCode) resume(c Caller, env program.Env, text string) (program.Command, error) {
	return program.Command{Argv: []string{"opencode", "run", "--session=" + string(c.Session)}, Env: env, Stdin: []byte(text)}, nil
}

func (openCode) report(ctx context.Context, shot oneShot, brief string) (string, error) {
	// The user's own inline config may name their provider, so ours is added to it.
	config := map[string]any{}
	if err := json5.Unmarshal([]byte(cmp.Or(shot.env.Get("OPENCODE_CONFIG_CONTENT"), "{}")), &config); err != nil || config == nil {
		return "", task.Permanent(errors.New("OPENCODE_CONFIG_CONTENT is not a JSON object: mend or unset it"))
	}
	config["share"] = "disabled"
	config["agent"] = json.RawMessage(fmt.Sprintf(`{"rouse-report":{"mode":"primary","prompt":%q,"permission":{"*":"deny"}}}`, reporterRole))
	inline, err := json.Marshal(config)
	if err != nil {
		return "", err
	}
	// An agent that OpenCode cannot find is replaced by one with every tool, so they are denied twice.
	shot.env = shot.env.With("OPENCODE_CONFIG_CONTENT", string(inline)).
		With("OPENCODE_PERMISSION", `{"*":"deny"}`).With("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
	out, err := shot.ask(ctx, brief, "run", "--pure", "--agent", "rouse-report", "--title", "Rouse report", "--format", "json")

	type event struct {
		Type  string
		Part  struct{ Text string }
		Error struct {
			Name string
			Data struct {
				Message    string
				StatusCode int
			}
		}
	}
	var parts []string
	for _, e := range decodeAll[event](out.Stdout) {
		switch e.Type {
		case "error":
			return "", modelError(OpenCode.Title(), e.Error.Data.StatusCode, cmp.Or(e.Error.Data.Message, e.Error.Name))
		case "text":
			parts = append(parts, e.Part.Text)
		}
	}
	return strings.Join(parts, "\n"), err
}
