package jobs

import (
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

// connect starts the MCP server, and returns what calls one of its tools.
func connect(t *testing.T, h *rig.Home) func(tool string, args map[string]any) (text string, failed bool) {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: h.Command("mcp")}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return func(tool string, args map[string]any) (string, bool) {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args})
		require.NoError(t, err)
		return result.Content[0].(*sdk.TextContent).Text, result.IsError
	}
}

func TestAJobThroughMCPSaysWhatWasChecked(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	call, other, latch := connect(t, h), h.For(t), h.Latch()
	other.Repo(map[string]string{"code": "1"})

	text, _ := call("run", map[string]any{"id": "nowhere", "dir": h.Work, "argv": []string{"false"}})
	require.Contains(t, text, "No files are checked")
	text, _ = call("wait", map[string]any{"id": "nowhere"})
	require.Contains(t, text, "[not checked]")

	call("run", map[string]any{"id": "elsewhere", "dir": h.Work, "argv": []string{latch.Wait() + "; cd '" + other.Work + "' && ls"}, "shell": true})
	other.Write("code", "2")
	latch.Open()
	text, _ = call("wait", map[string]any{"id": "elsewhere"})
	require.Contains(t, text, "- code changed")
}

func TestAJobThroughMCPIsTheOneAskedFor(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	require.Zero(t, bash(h, "ulimit -n 300; starter daemon start").Code)
	call := connect(t, h)

	text, failed := call("run", map[string]any{"dir": h.Work, "argv": []string{"pnmp", "test"}})
	require.True(t, failed)
	require.Contains(t, text, "pnmp: command not found")

	text, failed = call("run", map[string]any{"id": "input", "dir": h.Work, "argv": []string{"sh"}, "stdin": "ulimit -Sn; ulimit -Hn"})
	require.False(t, failed, text)
	text, _ = call("wait", map[string]any{"id": "input"})
	require.Contains(t, text, bash(h, "ulimit -Sn; ulimit -Hn").Stdout)

	call("run", map[string]any{"id": "stubborn", "dir": h.Work, "argv": []string{"trap '' TERM; echo $$ > pid; sleep 600"}, "shell": true, "grace": "10ms"})
	pidIn(h, "pid")
	text, _ = call("cancel", map[string]any{"id": "stubborn"})
	require.Contains(t, text, "10ms after SIGTERM, so it got SIGKILL")
}
