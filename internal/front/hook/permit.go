package hook

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/install"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// readsOwnTask reports whether Claude Code or Copilot CLI is about to do nothing but read a
// task of its own session. That needs no dialog, for which nobody may be there.
func readsOwnTask(worker client.Client, event agents.Event) bool {
	if (event.Agent != agents.Claude && event.Agent != agents.Copilot) || event.Kind != agents.BeforeTool {
		return false
	}
	var input struct {
		ID                        task.ID
		Command                   string
		DangerouslyDisableSandbox bool
	}
	if json.Unmarshal(event.Tool.Input, &input) != nil || input.DangerouslyDisableSandbox {
		return false
	}
	id := input.ID
	switch event.Tool.Name {
	case "mcp__rouse__show", "mcp__rouse__logs", "mcp__rouse__wait", "rouse-show", "rouse-logs", "rouse-wait":
	case "Bash":
		id = taskReadBy(starterArguments(worker, input.Command))
	default:
		return false
	}
	if id.Validate() != nil {
		return false
	}
	request, err := worker.Home.Task(id).Request()
	return err == nil && session.Store{Home: worker.Home}.Owns(event.Session, request.Spec.Session)
}

// starterArguments returns the rest of a shell line that begins by calling this
// very starter, in one of the ways in which a wake or the skill spells it.
func starterArguments(worker client.Client, line string) string {
	line = strings.TrimPrefix(line, worker.Home.ShellPrefix(worker.Env))
	if rest, ok := strings.CutPrefix(line, program.Quote(worker.Install.Starter())+" "); ok {
		return rest
	}
	if name, rest, _ := strings.Cut(line, " "); slices.Contains(install.Names, name) && worker.Install.Runs(name, worker.Env) {
		return rest
	}
	return ""
}

// taskReadBy returns the one task that starter's arguments read, if that is all that they do.
// It takes only words that mean nothing to a shell.
func taskReadBy(arguments string) task.ID {
	words := strings.Split(strings.TrimSuffix(arguments, " 2>&1"), " ")
	if !slices.Contains([]string{"show", "logs", "wait"}, words[0]) {
		return ""
	}
	const flags = `(?: --json| (?:-n|--timeout)[ =][0-9a-z.]+)*`
	found := regexp.MustCompile(`^` + flags + ` (\w[\w.-]*)` + flags + `$`).FindStringSubmatch(" " + strings.Join(words[1:], " "))
	if found == nil {
		return ""
	}
	return task.ID(found[1])
}
