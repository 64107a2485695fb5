// Package mcp serves Rouse's daily commands as tools of the Model Context Protocol.
package mcp

import (
	"context"
	"errors"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/install"
	"github.com/rouse/rouse/task"
)

var errCancelled = errors.New("the call was cancelled. That stops no job: the cancel tool does")

// Serve answers one client until it leaves.
func Serve(ctx context.Context, worker client.Client, in io.Reader, out io.Writer) error {
	worker.AnyBuild = true
	capabilities := &sdk.ServerCapabilities{}
	capabilities.AddExtension(tasksExtension, nil)
	server := sdk.NewServer(&sdk.Implementation{Name: "rouse", Version: install.Version()}, &sdk.ServerOptions{Capabilities: capabilities})
	if err := serveHandles(server, worker); err != nil {
		return err
	}
	server.AddReceivingMiddleware(listBriefly)
	// Clients decide from these hints whether to ask the user first.
	var (
		runsAnything = &sdk.ToolAnnotations{DestructiveHint: new(true), OpenWorldHint: new(true)}
		stopsAJob    = &sdk.ToolAnnotations{DestructiveHint: new(true), OpenWorldHint: new(false), IdempotentHint: true}
		marksAsRead  = &sdk.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false), IdempotentHint: true}
		onlyReads    = &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	)
	add(server, worker, call.run, &sdk.Tool{
		// Claude Code would otherwise hide the tool behind a search, which costs a request.
		Name: "run", Annotations: runsAnything, Meta: sdk.Meta{"anthropic/alwaysLoad": true},
		Description: "Run a long job that outlives this session, unsandboxed. End your turn: you are woken. Omit argv to list more arguments.",
	})
	add(server, worker, call.show, &sdk.Tool{Name: "show", Annotations: marksAsRead, Description: "Read a task's result."})
	add(server, worker, call.wait, &sdk.Tool{Name: "wait", Annotations: marksAsRead, Description: "Await its end, or a regex."})
	add(server, worker, call.logs, &sdk.Tool{Name: "logs", Annotations: marksAsRead, Description: "Read more output."})
	add(server, worker, call.cancel, &sdk.Tool{Name: "cancel", Annotations: stopsAJob, Description: "Stop a job."})
	add(server, worker, call.inbox, &sdk.Tool{Name: "inbox", Annotations: onlyReads, Description: "List unread results."})
	return server.Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}})
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// call is one use of a tool.
type call struct {
	worker client.Client
	agent  agents.Caller
}

// add finds the caller anew for each call, since one server outlives many conversations.
func add[Args any](server *sdk.Server, worker client.Client, do func(call, context.Context, Args) (string, error), tool *sdk.Tool) {
	sdk.AddTool(server, tool, func(ctx context.Context, request *sdk.CallToolRequest, args Args) (*sdk.CallToolResult, any, error) {
		c := call{worker: worker}
		if info := request.ClientInfo(); info != nil {
			c.agent = agents.DetectMCP(info.Name, request.Params.Meta, worker.Env)
		}
		text, err := do(c, ctx, args)
		if err != nil && ctx.Err() != nil {
			err = errCancelled
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, err
	})
}

type sessionArg struct {
	Session task.SessionID `json:"session,omitempty" jsonschema:"A session's name, if you were given one."`
}

type taskArgs struct {
	ID string `json:"id"`
	sessionArg
}

func (c call) about(args taskArgs) api.TaskRequest {
	return api.TaskRequest{ID: args.ID, Reader: c.worker.Session(args.Session, c.agent)}
}
