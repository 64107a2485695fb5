package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/task"
)

// adviceForSubagent tells a subagent that has just started a job to wait for it, since
// no wake reaches a subagent. `run` cannot: its environment is the same as the parent's.
func adviceForSubagent(ctx context.Context, worker client.Client, event agents.Event) (string, error) {
	if event.Kind != agents.AfterTool || !mayStartTask(event.Tool) {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, workerPatience)
	defer cancel()
	unseen, err := api.List.Call(ctx, worker.IfRunning(), task.Filter{Session: event.CallingSession(), Unseen: true})
	if errors.Is(err, client.ErrNotRunning) {
		return "", nil
	}
	var commands []string
	for _, t := range unseen {
		if bytes.Contains(event.Tool.Response, []byte(t.ID)) && !bytes.Contains(event.Tool.Input, []byte(t.ID)) {
			commands = append(commands, fmt.Sprintf("%s wait %s", worker.Home.ShellPrefix(worker.Env)+worker.Install.Command(worker.Env), t.ID))
		}
	}
	if commands == nil {
		return "", err
	}
	return "Automatic message from Rouse. You are a subagent, so you will not be woken for the job that you have just started. " +
		"Do not end your turn without its result. Wait for it with this command, or with the wait tool of the rouse MCP server, " +
		"and again if the wait runs out: " + strings.Join(commands, "\n"), nil
}

func mayStartTask(call agents.ToolCall) bool {
	if strings.Contains(call.Name, "rouse") {
		return strings.HasSuffix(call.Name, "run")
	}
	_, arguments, _ := bytes.Cut(call.Input, []byte("starter"))
	return bytes.Contains(arguments, []byte("run ")) || bytes.Contains(arguments, []byte("adopt "))
}
