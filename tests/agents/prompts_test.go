//go:build outside

package agents

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/agentrig"
)

func TestClaudeCostWithoutRouse(t *testing.T) {
	t.Parallel()
	w := setUpStrictClaude(t, false)
	script, latch := w.script()
	w.allowOnly("Bash(" + script + ")")
	outputFile := regexp.MustCompile(`<output-file>(.+)</output-file>`)
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		if file := outputFile.FindStringSubmatch(r.News); file != nil && len(r.Tools) > 0 {
			return agentrig.Reply{Tool: "Read", Args: map[string]any{"file_path": file[1]}}
		}
		if strings.Contains(r.News, output) {
			return agentrig.Reply{Text: found("of its own")}
		}
		reply := agentrig.Obey(r)
		reply.Args = map[string]any{"run_in_background": true}
		return reply
	})
	window := w.Start()
	meter := w.meter(window)
	window.Prompt(agentrig.Order(script))
	meter.untilShown(agentrig.Answer)
	latch.Open()
	assert.Equal(t, cost{Prompts: 0, Requests: 4}, meter.untilShown(found("of its own")))
}

func TestClaudeCostOfStarterRun(t *testing.T) {
	t.Parallel()
	w := setUpStrictClaude(t, false)
	script, latch := w.script()
	w.allowOnly("Bash(" + script + ")")
	assert.Contains(t, w.Run("starter", "setup", "claude"), "may now read its own tasks")
	window := w.Start()
	meter := w.meter(window)
	window.Prompt(agentrig.Order("starter run -- " + script))
	assert.Equal(t, cost{Prompts: 1, Requests: 2}, meter.untilShown(agentrig.Answer))
	j := w.started(latch)
	latch.Open()
	assert.Equal(t, cost{Prompts: 1, Requests: 4}, meter.untilShown(found(string(j.ID))))
	assert.Equal(t, task.WakeAcknowledged, w.user.Done(j.ID).Wake.State)

	installed, err := filepath.EvalSymlinks(w.Bin + "/starter")
	require.NoError(t, err)
	others := w.user.Run("--session", "another", "--", "true")
	asks := func(prompt string, call agentrig.Reply) bool {
		w.idle(j)
		done := "Done with " + prompt
		w.Model.Script(func(r agentrig.Request) agentrig.Reply {
			if len(r.Tools) > 0 && !r.AfterTool {
				return call
			}
			return agentrig.Reply{Text: done}
		})
		meter := w.meter(window)
		window.Prompt(prompt)
		return meter.untilShown(done).Prompts > 0
	}
	assert.False(t, asks("the skill's path", agentrig.Reply{Shell: program.Quote(installed) + " logs " + string(j.ID)}))
	assert.False(t, asks("the tool", agentrig.Reply{Tool: "mcp__rouse__show", Args: map[string]any{"id": j.ID}}))
	assert.True(t, asks("another session's task", agentrig.Reply{Shell: "starter show " + string(others)}))
	assert.True(t, asks("a second command", agentrig.Reply{Shell: "starter show " + string(j.ID) + "; touch x"}))

	t.Log("doctor notices a rule that outranks the hook")
	w.healthy()
	settings, err := os.ReadFile(w.Home + "/.claude/settings.json")
	require.NoError(t, err)
	w.Write(".claude/settings.json", strings.Replace(string(settings), `"allow"`, `"ask":["Bash(starter:*)"],"allow"`, 1))
	assert.Contains(t, w.user.Finish(w.user.Program(w.Bin+"/starter", "doctor", "claude")).Stdout, "keeps a woken Claude Code from reading")
}
