//go:build outside && allagents

package agents

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/agentrig"
)

func TestGeminiReports(t *testing.T)   { testReporter(t, agents.Gemini, "") }
func TestOpenCodeReports(t *testing.T) { testReporter(t, agents.OpenCode, "") }
func TestOpenClawReports(t *testing.T) { testReporter(t, agents.OpenClaw, "") }

func TestGeminiHearsMidTurn(t *testing.T)   { testMidTurn(t, agents.Gemini) }
func TestOpenCodeHearsMidTurn(t *testing.T) { testMidTurn(t, agents.OpenCode) }
func TestOpenClawHearsMidTurn(t *testing.T) { testMidTurn(t, agents.OpenClaw) }

func TestOpenCodeDiesOnWhatItRead(t *testing.T) { testDiesOnWhatItRead(t, agents.OpenCode) }
func TestOpenClawDiesOnWhatItRead(t *testing.T) { testDiesOnWhatItRead(t, agents.OpenClaw) }

func TestOpenCodeWakesInItsWindow(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.OpenCode)
	window := w.Start("--model", "mock/other", "--agent", "plan")
	woken := w.wakesIn(window, w.dispatch(window))
	assert.Equal(t, "other", modelOf(t, woken))
	assert.True(t, strings.Contains(strings.ToLower(woken.News), "plan mode"), "the mode changed")
	w.reports(window)
	w.healthy()

	t.Log("the window goes on to another session")
	left, closed, reopened := w.dispatch(window), w.dispatch(window, "--resume"), w.dispatch(window, "--resume")
	window.Type("/new", func() bool { return strings.Contains(window.Screen(), "Ask anything") })
	byMCP := w.dispatchByMCP(window, "rouse_", "Permission required")
	assert.Empty(t, byMCP.Session)
	w.Model.Await("You will not be woken")
	w.Model.Script(readsResults)
	assert.Equal(t, task.WakeSkipped, w.staysAsleep(left).Wake.State)

	window.Quit()
	w.wakes(closed)

	t.Log("a session that is open again, though not yet prompted, is not resumed beside its window")
	agentrig.Until(t, "the headless run ends", w.is(closed, agents.Closed))
	window = w.Open("opencode", "--session", string(closed.Session))
	window.Await(found(string(closed.ID)))
	assert.Contains(t, w.staysAsleep(reopened).Wake.Detail, "was not resumed")
	w.offers(window, reopened)
}

func TestOpenClawWakesInItsWindow(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.OpenClaw)
	window := w.Start("--session", "side")
	j := w.dispatch(window)
	assert.EqualValues(t, "agent:main:side", j.Session)
	w.wakesIn(window, j)
	w.reports(window)
	w.healthy()
}

func TestGeminiIsOfferedResultsAndWakesItself(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Gemini)
	w.Write("project/.gemini/settings.json", `{"tools":{"shell":{"backgroundCompletionBehavior":"inject"}},"experimental":{"modelSteering":true}}`)
	window := w.Start()
	offered := w.dispatch(window)
	assert.Nil(t, w.staysAsleep(offered).Wake)
	w.offers(window, offered)

	waited := w.dispatch(window)
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		reply := readsResults(r)
		reply.Args = map[string]any{"is_background": strings.HasPrefix(reply.Shell, "starter wait")}
		return reply
	})
	window.Prompt(agentrig.Order("starter wait " + string(waited.ID)))
	w.idle(waited)
	asked := w.prompted(waited)
	waited.latch.Open()
	window.Await(found(string(waited.ID)))
	assert.Equal(t, asked, w.prompted(waited), "its own wake was taken for the user's prompt")
	w.idle(waited)

	resumable := w.dispatch(window, "--resume")
	w.reports(window)
	w.healthy()
	assert.Empty(t, w.dispatchByMCP(window, "mcp_rouse_", "Allow").Session)
	w.Model.Await("You will not be woken")
	w.Model.Script(readsResults)
	window.Quit()
	agentrig.Until(t, "its hook says that it has ended", func() bool { return w.state(resumable).Closed })
	w.wakes(resumable)
}
