//go:build outside && allagents

package agents

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
)

// tokensOfAFirstRequest counts the whole request as it is sent, in JSON, with the tokenizer o200k_base.
func (w world) tokensOfAFirstRequest() int {
	window := w.Start()
	// Some agents offer a server's tools only once it has started.
	for _, prompt := range []string{"one", "two"} {
		window.Prompt(prompt)
		window.Await("The mock has spoken")
	}
	turns := w.turns()
	w.Write("request.json", turns[len(turns)-1].Body)
	window.Quit()
	claude, err := w.Env.LookPath("claude", "/")
	require.NoError(w.t, err, "run .ci/install-agents")
	tokenizer := filepath.Join(claude, "../../tokenizer/node_modules/gpt-tokenizer")
	count, err := strconv.Atoi(strings.TrimSpace(w.Run("node", "-p", "require(process.argv[1]).encode(fs.readFileSync('../request.json', 'utf8')).length", tokenizer)))
	require.NoError(w.t, err)
	return count
}

func TestTokensThatSetupAddsToEachRequest(t *testing.T) {
	for _, agent := range []agents.Name{agents.Claude, agents.Codex, agents.Gemini, agents.OpenCode, agents.Copilot, agents.Pi} {
		t.Run(string(agent), func(t *testing.T) {
			t.Parallel()
			w := install(t, agent)
			// This is Claude Code's default with Anthropic's own API.
			w.Env = w.Env.With("ENABLE_TOOL_SEARCH", "true")
			// An agent explains skills once it has any, and that text is its own.
			for _, dir := range []string{".claude", ".agents"} {
				w.Write(dir+"/skills/other/SKILL.md", "---\nname: other\ndescription: Another skill.\n---\nDo it.\n")
			}
			without := w.tokensOfAFirstRequest()
			w.Run("starter", "setup", string(agent))
			added := w.tokensOfAFirstRequest() - without
			t.Logf("%s: %d tokens", agent.Title(), added)
			assert.Positive(t, added)
			// Gemini CLI adds two tools of its own once it has any MCP server, and an argument to each of ours.
			assert.Less(t, added, map[bool]int{false: 450, true: 800}[agent == agents.Gemini])
		})
	}
}
