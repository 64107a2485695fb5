//go:build outside

package agents

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/tests/agentrig"
)

func TestCodexWakesInItsWindow(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Codex)
	untrusted := w.user.Finish(w.user.Program(w.Bin+"/starter", "doctor", "codex"))
	assert.Equal(t, 1, untrusted.Code)
	assert.Contains(t, untrusted.Stdout, "trust Rouse's hooks")

	window := w.Start()
	w.wakesIn(window, w.dispatch(window))
	w.reports(window)
	w.healthy()

	t.Log("a thread that was left is not run unwatched, unless that was asked for")
	left, resumable := w.dispatch(window), w.dispatch(window, "--resume")
	window.Type("/new", w.is(left, agents.Closed))
	w.toldOnceThatItIsClosed(left)
	window.Quit()
	w.answersInANotice(resumable)
}

func TestCodexInItsSandboxGoesThroughMCP(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Codex)
	window := w.Start("--ask-for-approval", "on-request", "--sandbox", "workspace-write")
	window.Prompt(agentrig.Order("starter run -- true"))
	var refusal agentrig.Request
	agentrig.Until(t, "the command ends", func() bool {
		turns := w.turns()
		refusal = turns[len(turns)-1]
		return refusal.AfterTool
	})
	assert.Contains(t, refusal.News, "use the MCP server")
	require.Empty(t, w.tasks())
	window.Await(agentrig.Answer)

	w.wakesIn(window, w.dispatchByMCP(window, "mcp__rouse.", "Allow"))
}

func TestCodexInsideClaudeIsTheCaller(t *testing.T) {
	t.Parallel()
	inner, outer := setUp(t, agents.Codex), setUp(t, agents.Claude)
	outer.Write("inner.sh", "HOME="+inner.Home+" MOCK_KEY=dummy codex exec --skip-git-repo-check '"+
		agentrig.Order("starter run --no-wake -- printenv CODEX_THREAD_ID")+"' </dev/null")
	outer.Run("claude", "-p", agentrig.Order("sh ~/inner.sh"))
	require.Len(t, outer.tasks(), 1)
	j := job{Task: outer.tasks()[0]}
	assert.Equal(t, agents.Codex, outer.state(j).Agent.Agent)
	assert.Contains(t, inner.turns()[0].Body, j.Session)
}
