//go:build outside

package agents

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/agentrig"
)

func TestClaudeHearsMidTurn(t *testing.T)     { testMidTurn(t, agents.Claude) }
func TestCodexHearsMidTurn(t *testing.T)      { testMidTurn(t, agents.Codex) }
func TestClaudeHitsAUsageLimit(t *testing.T)  { testUsageLimit(t, agents.Claude) }
func TestCodexHitsAUsageLimit(t *testing.T)   { testUsageLimit(t, agents.Codex) }
func TestClaudeCompactsAndFails(t *testing.T) { testCompactionAndWords(t, agents.Claude) }
func TestCodexCompactsAndFails(t *testing.T)  { testCompactionAndWords(t, agents.Codex) }

func TestClaudeInBypassModeHitsAUsageLimit(t *testing.T) {
	testUsageLimit(t, agents.Claude, "--dangerously-skip-permissions")
}

// mentions counts the messages about a job that the conversation holds.
func (w world) mentions(j job) int {
	turns := w.turns()
	return strings.Count(turns[len(turns)-1].Body, "- Task "+string(j.ID)+" ")
}

func (w world) noticeKinds(j job) []task.NoticeKind {
	var kinds []task.NoticeKind
	for _, notice := range w.user.Done(j.ID).Notices {
		kinds = append(kinds, notice.Kind)
	}
	return kinds
}

// testMidTurn ends two jobs during the first of several tool calls.
func testMidTurn(t *testing.T, agent agents.Name) {
	t.Helper()
	t.Parallel()
	w := setUp(t, agent)
	window := w.Start()
	jobs := []job{w.dispatch(window), w.dispatch(window)}
	gate, latch := w.user.Path("gate"), w.user.Latch()
	w.user.Write(gate, "#!/bin/sh\n"+latch.Wait()+"\necho step 1 is over\n")
	const allDone = "All three steps are done."
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		for step := 1; step < 3 && len(r.Tools) > 0; step++ {
			if strings.Contains(r.News, fmt.Sprintf("step %d is over", step)) {
				return agentrig.Reply{Shell: fmt.Sprintf("echo step %d is over", step+1)}
			}
		}
		if strings.Contains(r.News, "step 3 is over") {
			return agentrig.Reply{Text: allDone}
		}
		return agentrig.Obey(r)
	})
	window.Prompt(agentrig.Order(gate))
	latch.Reached()
	for _, j := range jobs {
		j.latch.Open()
	}
	for _, j := range jobs {
		w.user.Notice(j.ID, task.NoticeResult)
	}
	latch.Open()
	window.Await(allDone)

	// A hook does not wait for a worker that is slow, so it may take another tool call.
	heard := w.Model.Await("approves nothing")
	assert.True(t, heard.AfterTool, "it came as a turn of its own")
	assert.Contains(t, heard.News, "2 background jobs")
	assert.NotContains(t, heard.News, output)
	w.idle(jobs[0])
	for _, j := range jobs {
		assert.True(t, w.user.Done(j.ID).SessionHas)
	}
	window.Prompt("anything else")
	for _, j := range jobs {
		assert.Equal(t, 1, w.mentions(j))
	}
}

func testUsageLimit(t *testing.T, agent agents.Name, args ...string) {
	t.Helper()
	t.Parallel()
	w := setUp(t, agent)
	w.Env = w.Env.With("CLAUDE_CODE_MAX_RETRIES", "0")
	w.user.Configure("wake:\n  deadline: 10s")
	window := w.Start(args...)
	j := w.dispatch(window)
	var limited atomic.Bool
	limited.Store(true)
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		if limited.Load() {
			return agentrig.Reply{Status: 429}
		}
		return readsResults(r)
	})
	j.latch.Open()
	told := w.user.Notice(j.ID, task.NoticeWakeFailed)
	assert.Contains(t, told.Text, "its turn failed")
	assert.Contains(t, told.Text, "tried again after 10s")
	assert.False(t, told.Task.SessionHas)

	limited.Store(false)
	window.Await(found(string(j.ID)))
	assert.Equal(t, task.WakeAcknowledged, w.user.Done(j.ID).Wake.State)
	assert.Equal(t, []task.NoticeKind{task.NoticeResult, task.NoticeWakeFailed}, w.noticeKinds(j))
}

func TestClaudeBranches(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Claude)
	window := w.Start()
	before := w.dispatch(window)
	window.Type("/branch", w.is(before, agents.Replaced))
	w.branchGets(window, before)
}

func TestCodexBranches(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Codex)
	window := w.Start()
	first, second := w.dispatch(window), w.dispatch(window)

	t.Log("after /fork the original stays open, and so keeps its results")
	window.Type("/fork", func() bool { return strings.Contains(window.Screen(), "Fork created") })
	window.Prompt("go on here")
	first.latch.Open()
	assert.NotContains(t, w.Model.Await("task "+string(first.ID)+" · ").Body, "go on here")
	w.idle(first)

	window.Quit()
	agentrig.Until(t, "the original is closed", w.is(second, agents.Closed))
	window = w.Start("fork", string(second.Session))
	// Codex tells of a new thread only at its first prompt.
	window.Prompt("go on in a copy")
	w.branchGets(window, second)
}

func (w world) branchGets(window *agentrig.Window, before job) {
	t := w.t
	t.Helper()
	agentrig.Until(t, "the branch is known", func() bool { return w.state(before).ContinuedAs != "" })
	before.latch.Open()
	window.Await(found(string(before.ID)))
	done := w.user.Done(before.ID)
	assert.Equal(t, envelope.Applicable, done.Verdict.Class)
	assert.Equal(t, task.WakeAcknowledged, done.Wake.State)
	assert.Equal(t, 1, w.mentions(before))
}

func testCompactionAndWords(t *testing.T, agent agents.Name) {
	t.Helper()
	t.Parallel()
	w := setUp(t, agent)
	window := w.Start()
	latch := w.user.Latch()
	script := w.user.Write(w.user.Path("failing"), "#!/bin/sh\n"+latch.Wait()+"\necho error: "+output+"\nexit 1\n")
	window.Prompt(agentrig.Order("starter run --title nightly --why 'does it still build' -- " + script))
	failing := w.started(latch)
	window.Prompt(agentrig.Order("starter run --after " + string(failing.ID) + " -- true"))
	agentrig.Until(t, "the second task is in", func() bool { return len(w.tasks()) == 2 })
	neverRun := w.tasks()[0]
	w.idle(failing)
	window.Type("/compact", func() bool { return strings.Contains(strings.ToLower(window.Screen()), "compacted") })

	latch.Open()
	lineAbout := func(id task.ID) string {
		_, rest, _ := strings.Cut(w.Model.Await("- Task "+string(id)).News, "- Task "+string(id))
		line, _, _ := strings.Cut(rest, "\n")
		return line
	}
	assert.Contains(t, lineAbout(failing.ID), "failed (exit 1). Verdict: not checked. No files were checked.")
	assert.Contains(t, lineAbout(neverRun.ID), "not started. It never ran, so find out why. Its command: `true`. Read")
	assert.NotContains(t, w.user.Notice(neverRun.ID, task.NoticeResult).Text, "applicable")
	assert.NotContains(t, w.Model.Await("- Task "+string(failing.ID)).Body, output)

	w.idle(failing)
	window.Prompt(agentrig.Order("starter show " + string(failing.ID)))
	shown := w.Model.Await("task " + string(failing.ID) + " · ").News
	for _, line := range []string{"Command: " + script, "Directory: " + w.Dir, "Why: does it still build"} {
		assert.Contains(t, shown, line)
	}
}

func TestClaudeIsWokenOnOpening(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Claude)
	window := w.Start()
	ended, running := w.dispatch(window), w.dispatch(window)
	window.Quit()
	w.toldOnceThatItIsClosed(ended)

	t.Log("in bypass-permissions mode, where only its own hook can reach it")
	window = w.Start("--continue", "--dangerously-skip-permissions")
	window.Await(found(string(ended.ID)))
	w.idle(ended)
	assert.Equal(t, task.WakeAcknowledged, w.user.Done(ended.ID).Wake.State)

	t.Log("with nothing missed it stays idle, and can be woken before any prompt")
	window.Quit()
	window = w.Start("--continue", "--dangerously-skip-permissions")
	agentrig.Until(t, "it is open again", func() bool { return !w.state(running).Closed && w.is(running, agents.Open)() })
	w.wakesIn(window, running)
	assert.Equal(t, 1, w.mentions(ended))
}

// toldOnceThatItIsClosed ends the job of a closed session.
func (w world) toldOnceThatItIsClosed(j job) {
	w.t.Helper()
	assert.Equal(w.t, task.WakeFailed, w.staysAsleep(j).Wake.State)
	assert.Contains(w.t, w.user.Notice(j.ID, task.NoticeResult).Text, "could not be woken: the session is closed")
	assert.Equal(w.t, []task.NoticeKind{task.NoticeResult}, w.noticeKinds(j))
}

// answersInANotice ends the job of a closed session that may be resumed.
func (w world) answersInANotice(j job) {
	w.t.Helper()
	w.wakes(j)
	assert.Contains(w.t, w.user.Notice(j.ID, task.NoticeReport).Text, found(string(j.ID)))
}

func TestClaudeSubagentWaits(t *testing.T) {
	testSubagent(t, agents.Claude, func(errand string) agentrig.Reply {
		return agentrig.Reply{Tool: "Agent", Args: map[string]any{"description": "run it", "prompt": errand, "subagent_type": "general-purpose"}}
	})
}

func TestCodexSubagentWaits(t *testing.T) {
	testSubagent(t, agents.Codex, func(errand string) agentrig.Reply {
		return agentrig.Reply{Tool: "multi_agent_v1.spawn_agent", Args: map[string]any{"message": errand}}
	})
}

func testSubagent(t *testing.T, agent agents.Name, delegate func(errand string) agentrig.Reply) {
	t.Helper()
	t.Parallel()
	w := setUp(t, agent)
	script, latch := w.script()
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		_, command, toldToWait := strings.Cut(r.News, "if the wait runs out: ")
		switch {
		case toldToWait:
			command, _, _ = strings.Cut(command, "\n")
			return agentrig.Reply{Shell: command}
		case len(r.Tools) > 0 && !r.AfterTool && strings.Contains(r.News, "delegate it"):
			return delegate(agentrig.Order("starter run -- " + script))
		}
		return readsResults(r)
	})
	w.Start().Prompt("delegate it")
	w.Model.Await("You are a subagent, so")
	agentrig.Until(t, "the subagent waits", func() bool {
		for _, argv := range w.user.Processes() {
			if strings.HasSuffix(argv, " wait "+string(w.tasks()[0].ID)) {
				return true
			}
		}
		return false
	})
	id := w.tasks()[0].ID
	latch.Open()
	read := w.Model.Await("task " + string(id) + " · ")
	assert.Contains(t, read.News, output)
	assert.Contains(t, read.Body, "You are a subagent, so")
	require.True(t, w.user.Done(id).SessionHas)
	assert.False(t, slices.ContainsFunc(w.turns(), func(r agentrig.Request) bool { return strings.Contains(r.Body, "- Task "+string(id)) }), "the parent was woken")
}
