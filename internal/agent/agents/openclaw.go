package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/task"
)

// openClaw is woken through its gateway's hooks. Our plugin tells a command the session's key.
type openClaw struct{}

func (openClaw) traits() traits {
	return traits{
		title:        "OpenClaw",
		noSessionFix: "Run `starter setup openclaw`, restart its gateway, and call `starter` from its exec tool.",
		markers:      []string{"OPENCLAW_SHELL", "OPENCLAW_CHANNEL_CONTEXT", "ROUSE_OPENCLAW_SESSION"},
	}
}

func (openClaw) detect(env program.Env) (Caller, bool) {
	return Caller{Agent: OpenClaw, Session: task.SessionID(env.Get("ROUSE_OPENCLAW_SESSION"))}, env.Get("OPENCLAW_SHELL") != ""
}

type gateway struct{ url, token string }

// findGateway reads the token when it is needed, so that it is never stored or passed on.
func findGateway(c Caller, env program.Env) (gateway, error) {
	type settings struct {
		Gateway struct {
			Port int
			TLS  struct{ Enabled bool }
		}
		Hooks struct {
			Enabled, AllowRequestSessionKey bool
			Token, Path                     string
			AllowedSessionKeyPrefixes       []string
		}
	}
	file := OpenClaw.ConfigFile(env)
	s, err := readSettings[settings](file)
	if err != nil {
		return gateway{}, fmt.Errorf("cannot read %s: %w", file, err)
	}
	token := s.Hooks.Token
	if name, ok := strings.CutPrefix(token, "${"); ok {
		token = env.Get(strings.TrimSuffix(name, "}"))
	}
	port, _ := strconv.Atoi(env.Get("OPENCLAW_GATEWAY_PORT"))
	port = cmp.Or(port, s.Gateway.Port)
	admits := func(prefix string) bool {
		return strings.HasPrefix(strings.ToLower(string(c.Session)), strings.ToLower(prefix))
	}
	switch {
	case !s.Hooks.Enabled || token == "":
		return gateway{}, errors.New("its gateway's hooks are off or have no token. Run `starter setup openclaw`")
	case !s.Hooks.AllowRequestSessionKey:
		return gateway{}, fmt.Errorf("its hooks may not name a session. Set hooks.allowRequestSessionKey to true in %s", file)
	case !slices.ContainsFunc(s.Hooks.AllowedSessionKeyPrefixes, admits):
		return gateway{}, fmt.Errorf(`its hooks may not name this session. Add "agent:" and "hook:" to hooks.allowedSessionKeyPrefixes in %s`, file)
	case port == 0:
		return gateway{}, fmt.Errorf("its gateway's port is not known. Set gateway.port in %s", file)
	case s.Gateway.TLS.Enabled:
		return gateway{}, errors.New("its gateway uses TLS, which this route does not speak. Set wake.command in Rouse's config")
	}
	return gateway{fmt.Sprintf("http://127.0.0.1:%d%s", port, path.Join("/", cmp.Or(s.Hooks.Path, "hooks"), "agent")), token}, nil
}

func (openClaw) route(c Caller, env program.Env) Route {
	if _, err := findGateway(c, env); err != nil {
		return c.noRoute(err.Error() + ".")
	}
	return Route{Live: true, Text: "OpenClaw will be woken in this session, through its gateway's hooks. To answer in a chat channel it must use its message tool."}
}

// A session outlives its gateway, so one that is down is only a temporary failure.
func (openClaw) status(context.Context, Caller, program.Env) Status { return Unknown }

func (openClaw) send(ctx context.Context, c Caller, env program.Env, text string) error {
	g, err := findGateway(c, env)
	if err != nil {
		return task.Permanent(err)
	}
	// Unlike /wake, which only prompts a heartbeat, this is a turn whose reply shows
	// in the session. Delivery is off, or the reply would go to the main session.
	wake := map[string]any{"message": text, "name": "Rouse", "sessionMode": "persistent", "deliver": false, "sessionKey": string(c.Session)}
	// The gateway moves a key to its default agent unless told whose it is.
	if parts := strings.SplitN(string(c.Session), ":", 3); len(parts) == 3 && parts[0] == "agent" {
		wake["agentId"] = parts[1]
	}
	reply, err := request.PostJSON(ctx, request.Request{
		URL: g.url, Alias: "OpenClaw's gateway", Header: http.Header{"Authorization": {"Bearer " + g.token}},
		Transport: &http.Transport{DisableKeepAlives: true},
	}, wake)
	if err != nil {
		return err
	}
	return replyError(reply, strings.ReplaceAll(string(reply.Body), g.token, "[token]"))
}

func (openClaw) resume(context.Context, Caller, program.Env, string) (program.Command, error) {
	return program.Command{}, task.Permanent(errors.New("an OpenClaw session runs only in its gateway: start that, then redeliver"))
}
