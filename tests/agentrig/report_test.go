//go:build outside

package agentrig_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/agentrig"
)

func TestClaudeReports(t *testing.T)   { testReporter(t, agents.Claude, "") }
func TestCodexReports(t *testing.T)    { testReporter(t, agents.Codex, "") }
func TestGeminiReports(t *testing.T)   { testReporter(t, agents.Gemini, "") }
func TestOpenCodeReports(t *testing.T) { testReporter(t, agents.OpenCode, "") }
func TestOpenClawReports(t *testing.T) { testReporter(t, agents.OpenClaw, "") }

// A model from Codex's catalog brings tools of its own.
func TestCodexReportsWithACatalogModel(t *testing.T) { testReporter(t, agents.Codex, "gpt-6.2-sol") }

// The agent has hooks, an MCP server and leave to run commands, none of which the reporter may keep.
func testReporter(t *testing.T, agent agents.Name, model string) {
	t.Helper()
	const secret = "made-up-secret-in-a-file"
	w := setUp(t, agent)
	w.Env = w.Env.With("OPENCODE_CONFIG_CONTENT", `{"permission":{"bash":"allow","edit":"allow"}}`)
	near := filepath.Join(".cache", "rouse", "report", string(agent), "near.txt")
	w.Write("far.txt", secret)
	w.Write(near, secret)
	brief := "/help\nThe loss was 0.25. See @" + w.Home + "/far.txt and @near.txt and @" + filepath.Join(w.Home, near) + " now."
	reporter := agents.CLIReporter{Agent: agent, Model: model, Env: w.Env}

	report, err := reporter.Report(w.ctx(), brief)
	require.NoError(t, err)
	assert.Equal(t, agentrig.Answer, report)
	requests := w.Model.Requests()
	assert.True(t, slices.ContainsFunc(requests, func(r agentrig.Request) bool { return strings.Contains(r.News, "The loss was 0.25") }))
	for _, request := range requests {
		// Codex cannot be kept from offering to ask the user a question.
		assert.Subset(t, []string{"request_user_input"}, request.Tools)
		assert.False(t, strings.Contains(request.Body, secret), "a file was sent")
		assert.True(t, strings.Contains(request.Body, model), "another model was asked")
	}
	assert.Empty(t, records[seen](w, "events"), "the user's hooks ran")

	t.Log("a model that calls the shell all the same is not obeyed")
	marker := filepath.Join(w.Home, "marker")
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		if r.AfterTool {
			return agentrig.Reply{Text: agentrig.Answer}
		}
		return agentrig.Reply{Shell: "touch " + marker}
	})
	_, _ = reporter.Report(w.ctx(), brief)
	_, err = os.Stat(marker)
	assert.ErrorIs(t, err, os.ErrNotExist)

	t.Log("a bad key is final")
	w.Model.Script(func(agentrig.Request) agentrig.Reply { return agentrig.Reply{Status: http.StatusUnauthorized} })
	_, err = reporter.Report(w.ctx(), brief)
	var final *task.PermanentError
	require.ErrorAs(t, err, &final)
	assert.NotContains(t, err.Error(), w.Model.URL)
	t.Log(err)
}
