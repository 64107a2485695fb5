//go:build outside

package agentrig_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/agents/setup"
	"github.com/rouse/rouse/tests/agentrig"
)

const wakeText = "--Task k3f9a2xq has ended."

// accepts checks that the agent took up what setup wrote, that it told the command
// its session, and that a reporter works with that command's environment.
func (w world) accepts(c call) {
	w.t.Helper()
	require.Equal(w.t, w.Agent, c.Caller.Agent)
	prompt := w.event("a prompt came", func(e agents.Event) bool { return e.Kind == agents.Prompt })
	assert.Equal(w.t, prompt.Event.Session, c.Caller.Session)
	assert.Equal(w.t, prompt.Caller.Socket, c.Caller.Socket)
	assert.False(w.t, prompt.Event.Automatic)
	first := w.Model.Await("starter run")
	assert.True(w.t, strings.Contains(first.Body, "context for prompt"), "the hook's context is missing")
	assert.True(w.t, strings.Contains(first.Body, "in place of sleeping") || strings.Contains(first.Body, "rouse/SKILL.md"), "the skill is missing")
	report, err := agents.CLIReporter{Agent: w.Agent, Env: c.Env}.Report(w.ctx(), "Report from inside a session.")
	require.NoError(w.t, err)
	assert.Equal(w.t, agentrig.Answer, report)
	_, marked := agents.Detect(agents.Scrub(c.Env))
	assert.False(w.t, marked)
	for _, entry := range agents.Scrub(c.Env) {
		assert.NotContains(w.t, entry, string(c.Caller.Session))
	}
	faults, err := setup.Check(w.options())
	require.NoError(w.t, err)
	assert.Empty(w.t, faults)
}

// wakes checks that a send starts a turn in the idle session.
func (w world) wakes(c call) agentrig.Request {
	w.t.Helper()
	require.True(w.t, c.Caller.Route(c.Env).Live, c.Caller.Route(c.Env).Text)
	require.NoError(w.t, c.Caller.Send(w.ctx(), c.Env, wakeText))
	return w.woken(c)
}

func (w world) woken(c call) agentrig.Request {
	w.t.Helper()
	request := w.Model.Await(wakeText)
	prompt := w.event("the wake came", func(e agents.Event) bool { return strings.Contains(e.Prompt, wakeText) })
	assert.Equal(w.t, c.Caller.Session, prompt.Event.Session)
	return request
}

// resumes checks that a closed session is continued with its history.
func (w world) resumes(c call) {
	w.t.Helper()
	command, err := c.Caller.Resume(c.Env, w.Dir, "Picked up later.")
	require.NoError(w.t, err)
	_, err = command.Run(w.ctx())
	require.NoError(w.t, err)
	assert.True(w.t, strings.Contains(w.Model.Await("Picked up later.").Body, "starter run"), "the history is missing")
}

func (w world) closes(window *agentrig.Window, c call) {
	w.t.Helper()
	window.Quit()
	agentrig.Until(w.t, "the session is closed", w.is(c, agents.Closed))
	require.ErrorIs(w.t, c.Caller.Send(w.ctx(), c.Env, wakeText), agents.ErrClosed)
}

// callsMCP has the model call our MCP tool, which must wait for the user's yes.
func (w world) callsMCP(window *agentrig.Window, tool, question string) call {
	w.t.Helper()
	before := len(records[call](w, "calls"))
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		if strings.Contains(r.News, "use the tool") && len(r.Tools) > 0 && !r.AfterTool {
			return agentrig.Reply{Tool: tool}
		}
		return agentrig.Obey(r)
	})
	window.Prompt("use the tool")
	window.Await(question)
	require.Len(w.t, records[call](w, "calls"), before)
	window.Type("", func() bool { return len(records[call](w, "calls")) > before })
	return w.call(before)
}

func TestClaudeWakes(t *testing.T) {
	w := setUp(t, agents.Claude)
	window := w.Start()
	c := w.dispatch(window)
	w.accepts(c)
	agentrig.Until(t, "it is idle", w.is(c, agents.Open))
	w.wakes(c)
	window.Await(wakeText)

	window.Type("/clear", w.is(c, agents.Replaced))
	require.ErrorIs(t, c.Caller.Send(w.ctx(), c.Env, "too late"), agents.ErrReplaced)
	w.event("the conversation was replaced", agents.Event.Replaced)
	start := w.event("another began", func(e agents.Event) bool { return e.Source == "clear" })
	byMCP := w.callsMCP(window, "mcp__rouse__run", "Do you want to proceed")
	assert.Equal(t, start.Event.Session, byMCP.Caller.Session)
	require.NoError(t, byMCP.Caller.Send(w.ctx(), byMCP.Env, "For the new one."))
	w.Model.Await("For the new one.")
	agentrig.Until(t, "it is idle", w.is(byMCP, agents.Open))

	w.closes(window, c)
	w.resumes(c)

	t.Log("the session is found again in another window")
	w.Start("--resume", string(c.Caller.Session))
	agentrig.Until(t, "it is open again", w.is(c, agents.Open))
	require.NoError(t, c.Caller.Send(w.ctx(), c.Env, "In the second window."))
	w.Model.Await("In the second window.")
}

func TestClaudeWakesInBypassMode(t *testing.T) {
	w := setUp(t, agents.Claude)
	window := w.Start("--dangerously-skip-permissions")
	c := w.dispatch(window)
	assert.True(t, c.Caller.Route(c.Env).Live)
	require.ErrorIs(t, c.Caller.Send(w.ctx(), c.Env, wakeText), agents.ErrNeedsRelay)
	w.Write("relay", wakeText)
	w.woken(c)
	window.Await(wakeText)

	t.Log("the hook that waits after that turn ends with the session")
	agentrig.Until(t, "that turn ends", func() bool { return w.turns() > 1 })
	w.closes(window, c)
	agentrig.Until(t, "the hook ends", func() bool { return slices.Contains(records[string](w, "relays"), agents.ErrClosed.Error()) })
}

func TestClaudeHeadlessIsNotHeldByTheWaitingHook(t *testing.T) {
	w := setUp(t, agents.Claude)
	assert.Contains(t, w.Run("claude", "-p", agentrig.Order("starter run")), agentrig.Answer)
	c := w.call(0)
	assert.True(t, c.Caller.Headless)
	assert.Equal(t, agents.Closed, c.Caller.Status(w.ctx(), c.Env))
}

func TestCodexInsideClaudeIsTheCaller(t *testing.T) {
	inner, outer := setUp(t, agents.Codex), setUp(t, agents.Claude)
	outer.Write("inner.sh", "HOME="+inner.Home+" MOCK_KEY=dummy codex exec --skip-git-repo-check '"+agentrig.Order("starter run")+"' </dev/null")
	outer.Run("claude", "-p", agentrig.Order("sh ~/inner.sh"))
	c := inner.call(0)
	require.NotEmpty(t, c.Env.Get("CLAUDE_CODE_SESSION_ID"))
	assert.Equal(t, agents.Codex, c.Caller.Agent)
	assert.EqualValues(t, c.Env.Get("CODEX_THREAD_ID"), c.Caller.Session)
}

func TestCodexWakes(t *testing.T) {
	w := setUp(t, agents.Codex)
	faults, err := setup.Check(w.options())
	require.NoError(t, err)
	require.Len(t, faults, 1, "its hooks are not trusted yet")
	window := w.Start("--ask-for-approval", "on-request", "--sandbox", "danger-full-access")
	c := w.dispatch(window)
	w.accepts(c)
	assert.True(t, w.is(c, agents.Open)())
	w.wakes(c)
	window.Await(wakeText)

	window.Type("/new", w.is(c, agents.Closed))
	require.ErrorIs(t, c.Caller.Send(w.ctx(), c.Env, "too late"), agents.ErrClosed)
	byMCP := w.callsMCP(window, "mcp__rouse.run", "Allow")
	assert.NotEqual(t, c.Caller.Session, byMCP.Caller.Session)
	require.NoError(t, byMCP.Caller.Send(w.ctx(), byMCP.Env, "For the new one."))
	window.Await("For the new one.")

	w.closes(window, byMCP)
	w.resumes(c)
}

func TestOpenCodeWakes(t *testing.T) {
	w := setUp(t, agents.OpenCode)
	window := w.Start("--model", "mock/other", "--agent", "plan")
	c := w.dispatch(window)
	w.accepts(c)
	agentrig.Until(t, "it is idle", w.is(c, agents.Open))
	woken := w.wakes(c)
	window.Await(wakeText)
	assert.True(t, strings.Contains(woken.Body, `"model":"other"`), "the model changed")
	assert.True(t, strings.Contains(strings.ToLower(woken.News), "plan mode"), "the mode changed")
	agentrig.Until(t, "it is idle", w.is(c, agents.Open))

	window.Type("/new", func() bool { return strings.Contains(window.Screen(), "Ask anything") })
	byMCP := w.callsMCP(window, "rouse_run", "Permission required")
	assert.Equal(t, agents.Caller{Agent: agents.OpenCode}, byMCP.Caller)
	require.ErrorIs(t, c.Caller.Send(w.ctx(), c.Env, "too late"), agents.ErrReplaced)

	w.closes(window, c)
	assert.NoFileExists(t, c.Caller.Socket)
	w.resumes(c)
}

func TestOpenClawWakes(t *testing.T) {
	w := setUp(t, agents.OpenClaw)
	window := w.Start("--session", "side")
	c := w.dispatch(window)
	w.accepts(c)
	assert.EqualValues(t, "agent:main:side", c.Caller.Session)
	w.Model.Script(func(agentrig.Request) agentrig.Reply { return agentrig.Reply{Text: "Here is the result."} })
	woken := w.wakes(c)
	assert.True(t, strings.Contains(woken.Body, "starter run"), "the history is missing")
	window.Await("Here is the result.")
}

func TestGeminiWakesItself(t *testing.T) {
	w := setUp(t, agents.Gemini)
	w.Write("project/.gemini/settings.json", `{"tools":{"shell":{"backgroundCompletionBehavior":"inject"}},"experimental":{"modelSteering":true}}`)
	window := w.Start()
	c := w.dispatch(window)
	w.accepts(c)
	assert.False(t, c.Caller.Route(c.Env).Live)
	byMCP := w.callsMCP(window, "mcp_rouse_run", "Allow")
	assert.Equal(t, agents.Caller{Agent: agents.Gemini}, byMCP.Caller)

	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		if r.AfterTool && strings.Contains(r.Body, agentrig.Order("starter wait")) {
			return agentrig.Reply{Text: "Now I am idle."}
		}
		reply := agentrig.Obey(r)
		reply.Args = map[string]any{"is_background": true}
		return reply
	})
	window.Prompt(agentrig.Order("starter wait"))
	window.Await("Now I am idle.")
	w.Write("result", wakeText)
	w.woken(c)
	prompt := w.event("the wake came", func(e agents.Event) bool { return strings.Contains(e.Prompt, wakeText) })
	assert.True(t, prompt.Event.Automatic, prompt.Event.Prompt)

	window.Quit()
	w.resumes(c)
}
