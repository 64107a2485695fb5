//go:build outside

package agents

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/agentrig"
)

// limitedAt has the model refuse a request whose news holds a text, until a wake says that it is a repeat.
func (w world) limitedAt(news string, otherwise func(agentrig.Request) agentrig.Reply) {
	status := http.StatusTooManyRequests
	if w.Agent != agents.Claude && w.Agent != agents.Codex {
		// The others try that again for minutes, and cannot be told not to.
		status = http.StatusBadRequest
	}
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		switch {
		case strings.Contains(r.Body, "This is a repeat"):
			return readsResults(r)
		case len(r.Tools) > 0 && strings.Contains(r.News, news):
			return agentrig.Reply{Status: status}
		}
		return otherwise(r)
	})
}

func setUpForALimit(t *testing.T, agent agents.Name) world {
	t.Helper()
	t.Parallel()
	w := setUp(t, agent)
	w.Env = w.Env.With("CLAUDE_CODE_MAX_RETRIES", "0")
	w.user.Configure("wake:\n  deadline: 10s")
	return w
}

func (w world) recovers(window *agentrig.Window, j job) {
	w.t.Helper()
	j.latch.Open()
	assert.Regexp(w.t, "its turn failed .*tried again after 10s", w.user.Notice(j.ID, task.NoticeWakeFailed).Text)
	window.Await(found(string(j.ID)))
	assert.Equal(w.t, 1, w.user.Done(j.ID).DeadTurns)
}

// In bypass-permissions mode the repeated wake also needs the background hook to have stayed.
func TestClaudeDiesOnItsOwnJobsResult(t *testing.T) {
	w := setUpForALimit(t, agents.Claude)
	w.limitedAt("<task-notification>", usesOwnJobs(args{"run_in_background": true}))
	window := w.Start("--dangerously-skip-permissions")
	script, latch := w.script()
	window.Prompt(agentrig.Order(script))
	w.recovers(window, w.followed(latch, 0))
}

func TestClaudeDiesOnAnMCPTasksResult(t *testing.T) {
	w := setUpForALimit(t, agents.Claude)
	window := w.Start("--allowedTools", "mcp__rouse__run")
	script, latch := w.script()
	w.usesTheRunTool(script)
	window.Prompt("use the tool")
	j := w.started(latch)
	w.limitedAt(output, readsResults)
	w.recovers(window, j)
}

func TestClaudeDiesOnWhatItRead(t *testing.T) { testDiesOnWhatItRead(t, agents.Claude) }
func TestCodexDiesOnWhatItRead(t *testing.T)  { testDiesOnWhatItRead(t, agents.Codex) }

func testDiesOnWhatItRead(t *testing.T, agent agents.Name) {
	t.Helper()
	w := setUpForALimit(t, agent)
	window := w.Start()
	j := w.dispatch(window)
	w.limitedAt(output, readsResults)
	w.recovers(window, j)
}

func TestClaudeDiesAfterItHasAnswered(t *testing.T) {
	w := setUpForALimit(t, agents.Claude)
	window := w.Start()
	j := w.dispatch(window)
	w.limitedAt("acted on it", func(r agentrig.Request) agentrig.Reply {
		if strings.Contains(r.News, output) {
			return agentrig.Reply{Shell: "echo acted on it"}
		}
		return readsResults(r)
	})
	j.latch.Open()
	w.Model.Await("acted on it")
	w.idle(j)
	assert.False(t, w.state(j).MayLoseResults())
	assert.Equal(t, []task.NoticeKind{task.NoticeResult}, w.noticeKinds(j))
}

func TestClaudeNamesTheOutputOfAJobThatEndsAtOnce(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Claude)
	w.Model.Script(usesOwnJobs(args{"run_in_background": true}))
	w.Start().Prompt(agentrig.Order("true"))
	agentrig.Until(t, "the job is a task", func() bool { return len(w.tasks()) > 0 })
	assert.NotNil(t, w.tasks()[0].Followed(), "the person was told that it cannot be followed")
}

func TestAnOldClaudeKeepsItsDenyRulesAfterSetup(t *testing.T) {
	t.Parallel()
	w := install(t, agents.Claude)
	old, err := w.Env.LookPath("claude-old", "/")
	require.NoError(t, err, "run .ci/install-agents claude")
	w.Write(".claude/settings.json", `{"permissions":{"deny":["Bash(touch:*)"]}}`)
	t.Log("the hooks are first written for a new version")
	w.Run("starter", "setup", "claude")
	require.NoError(t, os.Symlink(old, filepath.Join(w.Bin, "claude")))
	assert.Contains(t, w.Run("starter", "setup", "claude"), "2.1.77 is old")

	w.Run("claude", "-p", agentrig.Order("touch forbidden"), "--allowedTools", "Bash")
	assert.NoFileExists(t, filepath.Join(w.Dir, "forbidden"))
	w.Run("claude", "-p", agentrig.Order("mkdir allowed"), "--allowedTools", "Bash")
	assert.DirExists(t, filepath.Join(w.Dir, "allowed"))
}
