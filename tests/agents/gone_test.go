//go:build outside

package agents

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/tests/agentrig"
)

func TestClaudeGoesOnOnceRouseIsGone(t *testing.T) { testProgramIsGone(t, agents.Claude) }

func testProgramIsGone(t *testing.T, agent agents.Name) {
	t.Helper()
	t.Parallel()
	w := setUp(t, agent)
	require.NoError(t, os.RemoveAll(w.user.Path("it's a bin")))
	window := w.Start()
	window.Prompt(agentrig.Order("echo it still runs | tr a-z A-Z"))
	w.Model.Await("IT STILL RUNS")
	window.Await(agentrig.Answer)
	assert.NotContains(t, window.Screen(), "hook error")
}
