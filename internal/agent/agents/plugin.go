package agents

import (
	"context"
	"net"
	"net/http"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/task"
)

// plugin is the route to an agent in which a plugin of ours listens, on the owner-only socket that the Caller names.
type plugin struct{}

func (plugin) route(c Caller, _ program.Env) Route {
	if c.Socket == "" {
		return c.noRoute("Rouse's plugin is not listening. " + c.Agent.agent().traits().noSessionFix)
	}
	return Route{Live: true, Text: c.Agent.Title() + " will be woken in this session, through Rouse's plugin."}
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
	call := request.Request{URL: "http://plugin" + path, Alias: c.Agent.Title(), Transport: transport}
	return request.PostJSON(ctx, call, pluginRequest{c.Session, text})
}

func (plugin) status(ctx context.Context, c Caller, _ program.Env) Status {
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

func (plugin) send(ctx context.Context, c Caller, _ program.Env, text string) error {
	reply, err := askPlugin(ctx, c, "/wake", text)
	if err != nil {
		return err
	}
	return replyError(reply, string(reply.Body))
}
