//go:build outside && allagents

package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/tests/agentrig"
)

func TestCopilotReports(t *testing.T)          { testReporter(t, agents.Copilot, "other") }
func TestCopilotHearsMidTurn(t *testing.T)     { testMidTurn(t, agents.Copilot) }
func TestCopilotDiesOnWhatItRead(t *testing.T) { testDiesOnWhatItRead(t, agents.Copilot) }

func TestCopilotWakesInItsWindow(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Copilot)
	t.Log("only `starter run` is allowed, so it is the hook that lets it read the result")
	window := w.Start("--experimental", "--allow-all-paths", "--allow-tool", "shell(starter run)")
	script, latch := w.script()
	window.Prompt(agentrig.Order("starter run -- " + script))
	if agentrig.Until(t, "it runs or asks", func() bool { return len(w.tasks()) > 0 || strings.Contains(window.Screen(), "Do you want to") }); len(w.tasks()) == 0 {
		window.PressUntil("Enter", func() bool { return len(w.tasks()) > 0 })
	}
	w.wakesIn(window, w.started(latch))
	w.healthy()
	window.Quit()

	window = w.Start()
	w.reports(window)
	resumable, missed := w.dispatch(window, "--resume"), w.dispatch(window)
	window.Quit()
	w.answersInANotice(resumable)
	agentrig.Until(t, "the headless run ends", w.is(resumable, agents.Closed))
	w.toldOnceThatItIsClosed(missed)
	w.offers(w.Start("--resume="+string(missed.Session), "--allow-all-tools"), missed)
}

func TestCopilotRunsAJobByMCP(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Copilot)
	window := w.Start("--experimental")
	j := w.dispatchByMCP(window, "rouse-", "Do you want to")
	assert.NotEmpty(t, j.Session)
	w.wakesIn(window, j)
}

func TestCopilotWithoutItsPluginIsOfferedResultsAndWakesItself(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Copilot)
	t.Log("the project has Claude Code's hooks too, which Copilot CLI runs")
	w.Run("starter", "setup", "claude")
	borrowed, err := os.ReadFile(filepath.Join(w.Home, ".claude/settings.json"))
	require.NoError(t, err)
	w.Write("project/.claude/settings.json", string(borrowed))
	window := w.Start("--allow-all-tools", "--allow-all-paths")
	offered := w.dispatch(window)
	assert.Equal(t, agents.Copilot, w.state(offered).Agent.Agent)
	w.Model.Await("--experimental")
	assert.Nil(t, w.staysAsleep(offered).Wake)
	w.offers(window, offered)

	waited := w.dispatch(window)
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		reply := readsResults(r)
		if strings.HasPrefix(reply.Shell, "starter wait") {
			reply.Args = map[string]any{"mode": "async", "shellId": "waiting", "initial_wait": 1}
		} else if strings.Contains(r.News, "<system_notification>") && !r.AfterTool {
			return agentrig.Reply{Tool: "read_bash", Args: map[string]any{"shellId": "waiting", "delay": 0}}
		}
		return reply
	})
	window.Prompt(agentrig.Order("starter wait " + string(waited.ID)))
	agentrig.Until(t, "the wait is in the background", func() bool { return w.turns()[len(w.turns())-1].AfterTool })
	asked := w.prompted(waited)
	waited.latch.Open()
	window.Await(found(string(waited.ID)))
	assert.Equal(t, asked, w.prompted(waited), "its own wake was taken for the user's prompt")
}

func TestCopilotGoesOnOnceRouseIsGone(t *testing.T)  { testProgramIsGone(t, agents.Copilot) }
func TestGeminiGoesOnOnceRouseIsGone(t *testing.T)   { testProgramIsGone(t, agents.Gemini) }
func TestPiGoesOnOnceRouseIsGone(t *testing.T)       { testProgramIsGone(t, agents.Pi) }
func TestOpenCodeGoesOnOnceRouseIsGone(t *testing.T) { testProgramIsGone(t, agents.OpenCode) }
