// Command starter stands in for the real one, with package agents and nothing
// else. It leaves what it sees in the scratch home.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rouse/rouse/internal/agents"
)

func main() {
	switch os.Args[1] {
	case "run":
		caller, _ := agents.Detect(os.Environ())
		record("calls", map[string]any{"Caller": caller, "Env": os.Environ()})
	case "wait":
		text, err := take(context.Background(), "result")
		must(err)
		fmt.Println(text)
	case "hook":
		hook(agents.Name(os.Args[3]), len(os.Args) > 4)
	case "mcp":
		serve()
	}
}

func hook(agent agents.Name, wait bool) {
	input, err := io.ReadAll(os.Stdin)
	must(err)
	event, err := agents.ParseEvent(agent, input)
	must(err)
	if wait {
		err := event.Relay(context.Background(), os.Environ(), func(ctx context.Context) (string, error) { return take(ctx, "relay") })
		record("relays", fmt.Sprint(err))
		return
	}
	record("events", map[string]any{"Event": event, "Caller": event.Caller(os.Environ())})
	os.Stdout.Write(event.Reply("context for " + string(event.Kind)))
}

func serve() {
	server := mcp.NewServer(&mcp.Implementation{Name: "rouse", Version: "0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "run", Description: "Starts a job."},
		func(_ context.Context, call *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			caller, _ := agents.DetectMCP(call.Session.InitializeParams().ClientInfo.Name, call.Params.Meta, os.Environ())
			record("calls", map[string]any{"Caller": caller, "Env": os.Environ()})
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "started"}}}, nil, nil
		})
	must(server.Run(context.Background(), &mcp.StdioTransport{}))
}

// take waits for a file and claims it.
func take(ctx context.Context, name string) (string, error) {
	path := filepath.Join(os.Getenv("HOME"), name)
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if text, _ := os.ReadFile(path); len(text) > 0 && os.Remove(path) == nil {
			return string(text), nil
		}
	}
	return "", ctx.Err()
}

func record(name string, value any) {
	file, err := os.OpenFile(filepath.Join(os.Getenv("HOME"), name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(err)
	must(json.NewEncoder(file).Encode(value))
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
