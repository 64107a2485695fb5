//go:build outside

package agents

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/agentrig"
)

func modelOf(t *testing.T, r agentrig.Request) string {
	t.Helper()
	var body struct{ Model string }
	require.NoError(t, json.Unmarshal([]byte(r.Body), &body))
	return body.Model
}

func TestClaudeWakesInItsWindow(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Claude)
	window := w.Start("--model", "haiku", "--permission-mode", "acceptEdits")
	owned := w.dispatch(window)

	t.Log("a more recent session in the same directory hears nothing")
	other := w.Start()
	others := w.dispatch(other, "--no-wake")
	require.NotEqual(t, owned.Session, others.Session)
	woken := w.wakesIn(window, owned)
	assert.NotContains(t, other.Screen(), owned.ID)
	assert.Contains(t, modelOf(t, woken), "haiku")
	assert.Equal(t, "acceptEdits", w.state(owned).Agent.Mode)

	w.staysAsleep(others)
	w.offers(other, others)
	w.reports(window)
	w.healthy()
}

func TestClaudeAfterClearAndThroughMCP(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Claude)
	window := w.Start()
	old := w.dispatch(window)
	window.Type("/clear", w.is(old, agents.Replaced))

	// The MCP server was started in the old conversation.
	byMCP := w.dispatchByMCP(window, "mcp__rouse__", "Do you want to proceed")
	assert.NotEqual(t, old.Session, byMCP.Session)
	done := w.staysAsleep(old)
	assert.Equal(t, envelope.Advisory, done.Verdict.Class)
	assert.Equal(t, task.WakeSkipped, done.Wake.State)
	assert.Contains(t, w.Run("starter", "inbox"), old.ID)

	byMCP.latch.Open()
	window.Await(found(string(byMCP.ID)))
	assert.False(t, slices.ContainsFunc(w.turns(), func(r agentrig.Request) bool { return strings.Contains(r.Body, "show "+string(old.ID)) }))
}

func TestClaudeInBypassMode(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Claude)
	window := w.Start("--dangerously-skip-permissions")
	first, second := w.dispatch(window), w.dispatch(window)
	assert.Contains(t, w.Model.Await("will be woken").News, "through its Stop hook")
	w.wakesIn(window, first)

	t.Log("the waiting hook outlasts the worker, and does not start it")
	w.Run("starter", "daemon", "stop")
	w.wakesIn(window, second)

	t.Log("it ends with the session")
	w.dispatch(window)
	waiting := func() bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(w.user.Processes())), func(argv string) bool { return strings.HasSuffix(argv, "--wait") })
	}
	window.Quit()
	agentrig.Until(t, "the hook ends", func() bool { return !waiting() })
}

func TestClaudeClosed(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Claude)
	window := w.Start()
	plain, resumable, reopened := w.dispatch(window), w.dispatch(window, "--resume"), w.dispatch(window, "--resume")
	window.Quit()

	w.toldOnceThatItIsClosed(plain)
	w.answersInANotice(resumable)

	t.Log("once it is open in another window, the wake goes there and nothing runs beside it")
	agentrig.Until(t, "the headless run ends", w.is(plain, agents.Closed))
	window = w.Start("--resume", string(plain.Session))
	window.Await(found(string(plain.ID)))
	w.idle(plain)
	w.wakesIn(window, reopened)
}

func TestClaudeAwaitingAYes(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Claude)
	window := w.Start()
	j := w.dispatch(window)
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		if strings.Contains(r.News, "write a file") && len(r.Tools) > 0 && !r.AfterTool {
			return agentrig.Reply{Tool: "Write", Args: map[string]any{"file_path": w.Dir + "/needs-a-yes", "content": "x"}}
		}
		return readsResults(r)
	})
	window.Prompt("write a file")
	window.Await("Do you want to create")
	j.latch.Open()
	assert.Equal(t, task.WakePending, w.user.Notice(j.ID, task.NoticeResult).Task.Wake.State)
	assert.Contains(t, window.Screen(), "Do you want to create")

	// A turn that ends this way has no Stop event.
	window.PressUntil("Escape", func() bool { return !strings.Contains(window.Screen(), "Do you want to create") })
	window.Await(found(string(j.ID)))
	assert.NoFileExists(t, w.Dir+"/needs-a-yes")
}

func TestClaudeWithABackgroundShellIsIdle(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Claude)
	window := w.Start()
	j := w.dispatch(window)
	server, latch := w.script()
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		reply := readsResults(r)
		reply.Args = map[string]any{"run_in_background": reply.Shell == server}
		return reply
	})
	window.Prompt(agentrig.Order(server))
	latch.Reached()
	w.idle(j)
	w.wakesIn(window, j)
}

func TestClaudeHeadlessIsNotHeldAndIsResumed(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Claude)
	script, latch := w.script()
	assert.Contains(t, w.Run("claude", "-p", agentrig.Order("starter run --resume -- "+script)), agentrig.Answer)
	assert.Contains(t, w.Model.Await("runs headless").News, "--resume")
	w.wakes(w.started(latch))
}
