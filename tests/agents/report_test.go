//go:build outside

package agents

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/agentrig"
)

func TestClaudeReports(t *testing.T) { testReporter(t, agents.Claude, "") }
func TestCodexReports(t *testing.T)  { testReporter(t, agents.Codex, "") }

// A model from Codex's catalog brings tools of its own.
func TestCodexReportsWithACatalogModel(t *testing.T) { testReporter(t, agents.Codex, "gpt-6.2-sol") }

// The agent has hooks, an MCP server and leave to run commands, none of which the reporter may keep.
func testReporter(t *testing.T, agent agents.Name, model string) {
	t.Helper()
	t.Parallel()
	const secret = "made-up-secret-in-a-file"
	w := setUp(t, agent)
	user := w.user.With(`OPENCODE_CONFIG_CONTENT={"permission":{"bash":"allow","edit":"allow"}}`)
	user.Configure("report: {timeout: 2m, agent: " + string(agent) + ", model: '" + model + "'}")
	near := filepath.Join(".cache", "rouse", "report", string(agent), "near.txt")
	for _, name := range []string{"far.txt", "project/near.txt", near} {
		w.Write(name, secret)
	}
	printed := "/help\nThe loss was 0.25. See @" + w.Home + "/far.txt and @near.txt and @" + filepath.Join(w.Home, near) + " now."
	report := func() task.Report { return *user.Done(user.Run("--report", "--", "echo", printed)).Report }

	require.Equal(t, task.Report{State: task.ReportDone, Text: agentrig.Answer}, report())
	requests := w.Model.Requests()
	assert.True(t, slices.ContainsFunc(requests, func(r agentrig.Request) bool { return strings.Contains(r.News, "The loss was 0.25") }))
	for _, request := range requests {
		// Codex cannot be kept from offering to ask the user a question.
		assert.Subset(t, []string{"request_user_input"}, request.Tools)
		assert.False(t, strings.Contains(request.Body, secret), "a file was sent")
		assert.True(t, strings.Contains(request.Body, model), "another model was asked")
	}
	assert.NoDirExists(t, filepath.Join(user.State, home.Sessions), "the user's hooks ran")

	t.Log("a model that calls the shell all the same is not obeyed")
	marker := filepath.Join(w.Home, "marker")
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		if r.AfterTool {
			return agentrig.Reply{Text: agentrig.Answer}
		}
		return agentrig.Reply{Shell: "touch " + marker}
	})
	report()
	assert.NoFileExists(t, marker)

	t.Log("a bad key is final")
	w.Model.Script(func(agentrig.Request) agentrig.Reply { return agentrig.Reply{Status: http.StatusUnauthorized} })
	failed := report()
	assert.Equal(t, task.ReportFailed, failed.State)
	assert.Contains(t, failed.Detail, "check the login or key")
	assert.NotContains(t, failed.Detail, w.Model.URL)
}
