package agents

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/plumbing/program"
)

func TestInnermost(t *testing.T) {
	inClaude, inCodex, inGemini := Caller{Agent: Claude, Session: "a", PID: 10}, Caller{Agent: Codex, Session: "b"}, Caller{Agent: Gemini, Session: "c"}
	shell := process{pid: 1, argv: []string{"bash", "-c", "codex"}}
	claude := process{pid: 10, argv: []string{"2.1.358"}}
	codex := process{pid: 2, argv: []string{"/opt/bin/codex", "exec"}}
	gemini := process{pid: 3, argv: []string{"/usr/bin/node", "--max-old-space-size=9", "/lib/gemini.js"}}
	for name, c := range map[string]struct {
		marked []Caller
		line   []process
		want   Caller
	}{
		"Codex in Claude":              {[]Caller{inClaude, inCodex}, []process{shell, codex, claude}, inCodex},
		"Claude in Codex":              {[]Caller{inClaude, inCodex}, []process{shell, claude, codex}, inClaude},
		"a script under Node":          {[]Caller{inCodex, inGemini}, []process{gemini, codex}, inGemini},
		"a daemon that Claude started": {[]Caller{inClaude, inCodex}, []process{shell, codex}, inCodex},
		"an agent under another name":  {[]Caller{inClaude, inCodex}, []process{shell, claude}, Caller{}},
		"a process with no ancestors":  {[]Caller{inClaude, inCodex}, nil, Caller{}},
	} {
		assert.Equal(t, c.want, innermost(c.marked, c.line), name)
	}
}

func TestAncestors(t *testing.T) {
	chain := ancestors(os.Getpid())
	require.Greater(t, len(chain), 1)
	assert.Equal(t, process{os.Getpid(), os.Args}, chain[0])
	assert.Equal(t, os.Getppid(), chain[1].pid)
}

func TestDetectMCP(t *testing.T) {
	outer := program.Env{"CLAUDE_CODE_SESSION_ID=outer", "CODEX_THREAD_ID=outer", "ROUSE_GEMINI_SESSION=outer"}
	for client, want := range map[string]Caller{
		"codex-mcp-client": {Agent: Codex, Session: "t"}, "gemini-cli-mcp-client": {Agent: Gemini}, "opencode": {Agent: OpenCode}, "other": {}, "": {},
	} {
		assert.Equal(t, want, DetectMCP(client, map[string]any{"threadId": "t"}, outer))
	}
}

func TestAnMCPServerAsksItsClaudeForTheSession(t *testing.T) {
	home, env := scratch(t)
	env = append(env, "CLAUDE_CODE_SESSION_ID=stale", "CLAUDE_CODE_MESSAGING_SOCKET=/s", "CLAUDE_CODE_MESSAGING_TOKEN=k")
	for pid, id := range map[int]string{20: "current", 30: "outer"} {
		write(t, fmt.Sprintf("%s/.claude/sessions/%d.json", home, pid), fmt.Sprintf(`{"pid":%d,"sessionId":%q,"messagingSocketPath":"/s"}`, pid, id))
	}
	assert.Equal(t, Caller{Agent: Claude, Session: "current", PID: 20, Socket: "/s", Token: "k"}, currentClaude(env, []process{{pid: 5}, {pid: 20}, {pid: 30}}))
	assert.Equal(t, Caller{Agent: Claude}, currentClaude(env, []process{{pid: 5, argv: []string{"claude"}}, {pid: 30}}))
}
