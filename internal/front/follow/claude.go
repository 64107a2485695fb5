package follow

import (
	"encoding/json"
	"html"
	"path/filepath"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/agent/agents"
)

// job is a call of Claude Code's Bash tool that runs in the background.
type job struct {
	command, description string
	// output is the file that takes its output. It is empty before the job has started, and if Claude Code does not name it.
	output string
	// age is the time-out at which it went to the background, if it did so at one.
	age time.Duration
}

// backgroundJob finds a job that is about to start in the background, or that
// has gone there: at once, at its time-out, or because the user pressed Ctrl-B.
func backgroundJob(event agents.Event) (job, bool) {
	var input struct {
		Command, Description string
		InBackground         bool `json:"run_in_background"`
	}
	if event.Tool.Name != "Bash" || event.Tool.ID == "" || json.Unmarshal(event.Tool.Input, &input) != nil {
		return job{}, false
	}
	found := job{command: input.Command, description: input.Description}
	if event.Kind == agents.BeforeTool {
		return found, input.InBackground
	}
	var response struct {
		Output    string `json:"backgroundOutputPath"`
		ID        string `json:"backgroundTaskId"`
		TimeoutMs int64  `json:"timedOutAfterMs"`
	}
	if len(event.Tool.Response) == 0 {
		// The call failed, so there is no job.
		return job{}, false
	}
	// A field of another type stays empty, like one of another name.
	_ = json.Unmarshal(event.Tool.Response, &response)
	if found.age = time.Duration(response.TimeoutMs) * time.Millisecond; filepath.IsAbs(response.Output) {
		found.output = response.Output
	}
	return found, found.output != "" || input.InBackground || response.ID != ""
}

// notification is Claude Code's word to its model that a background job has ended.
type notification struct{ call, output string }

func parseNotification(event agents.Event) (notification, bool) {
	if event.Kind != agents.Prompt || !event.Automatic {
		return notification{}, false
	}
	// The first of each tag is Claude Code's own. The summary that follows may hold any text.
	tag := func(name string) string {
		_, rest, _ := strings.Cut(event.Prompt, "<"+name+">")
		value, _, _ := strings.Cut(rest, "</"+name+">")
		return html.UnescapeString(value)
	}
	found := notification{call: tag("tool-use-id"), output: tag("output-file")}
	return found, found.call != "" && found.output != ""
}
