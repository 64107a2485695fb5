package wake

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestWhatHappensInATurn(t *testing.T) {
	share(t, map[string]func(agent){
		"results come merged with a tool's result, once": mergedMidTurn,
		"they count against the budget":                  budgetMidTurn,
		"a matched line comes too":                       matchMidTurn,
		"a session with no route hears as well":          noRouteMidTurn,
		"a subagent takes nothing of its parent's":       subagentTakesNothing,
		"a wake whose turn dies is sent again":           turnDies,
		"a redelivery does not wait for that retry":      redeliveredAfterDeath,
		"a cancel ends the retries":                      cancelledAfterDeath,
		"a branch is judged by its own prompts":          branch,
	})
}

func (a agent) afterTool() string { return a.hook("PostToolUse", "tool_name", "Bash") }

// heardMidTurn makes tool calls until one brings something: a hook does not wait for a worker that is slow.
func (a agent) heardMidTurn() (text string) {
	a.T.Helper()
	rig.Eventually(a.T, "news with a tool's result", func() bool {
		text = a.afterTool()
		return text != ""
	})
	return text
}

func mergedMidTurn(a agent) {
	first, second := a.waitingWake(), a.reaches(a.shell("echo error: the answer is 42; false"), task.WakePending).ID
	quiet := a.Done(a.shell("true", "--no-wake")).ID
	heard := a.heardMidTurn()
	assert.Regexp(a.T, "(?s)Task "+string(second)+" failed.*Task "+string(first)+" succeeded", heard)
	assert.NotContains(a.T, heard, "the answer is 42")
	assert.NotContains(a.T, heard, quiet)
	assert.Empty(a.T, a.afterTool())
	assert.Equal(a.T, task.WakeAcknowledged, a.Done(first).Wake.State)
	assert.Equal(a.T, task.WakeAcknowledged, a.Done(second).Wake.State)
	a.onlyLaterIsWoken()
}

func budgetMidTurn(a agent) {
	a.onWake(acknowledge, "budget: 1")
	a.prompt("work on it")
	first := a.shell("true")
	assert.Contains(a.T, a.heardMidTurn(), first)
	second := a.shell("true")
	rig.Eventually(a.T, "the refusal", func() bool {
		require.Empty(a.T, a.afterTool())
		return len(a.kinds(second)) > 1
	})
	assert.Contains(a.T, a.Notice(second, task.NoticeWakeFailed).Text, "wake.budget")
}

func matchMidTurn(a agent) {
	a.prompt("start the server")
	latch := a.Latch()
	id := a.shell("echo ready; "+latch.Wait(), "--wake-on", "ready")
	assert.Contains(a.T, a.heardMidTurn(), "Task "+string(id)+" has printed what you were waiting for")
	assert.Empty(a.T, a.afterTool())
	latch.Open()
	assert.Contains(a.T, a.heardMidTurn(), "Task "+string(id)+" succeeded")
	assert.Empty(a.T, a.wakes())
}

func noRouteMidTurn(a agent) {
	a.Configure("")
	quiet, id := a.Done(a.shell("true", "--no-wake")).ID, a.Done(a.shell("true")).ID
	heard := a.heardMidTurn()
	assert.Contains(a.T, heard, id)
	assert.NotContains(a.T, heard, quiet)
	assert.Empty(a.T, a.afterTool())
}

func subagentTakesNothing(a agent) {
	id := a.waitingWake()
	assert.Empty(a.T, a.hook("PostToolUse", "tool_name", "Bash", "agent_id", "a1"))
	a.hook("Stop", "agent_id", "a1")
	assert.Contains(a.T, a.heardMidTurn(), id)
}

// asClaude sends an event as Claude Code, whose turns may die. With no socket, it is woken through wake.command.
func (a agent) asClaude(name string, fields ...string) {
	a.feed(a.event(name, fields...), "--agent", "claude")
}

// diedOnALimit returns a task whose wake began a turn that failed.
func (a agent) diedOnALimit(pause string) task.ID {
	a.onWake("", "deadline: "+pause)
	id := a.shell("true")
	a.asClaude("UserPromptSubmit", "prompt", a.wake(1).Text)
	a.asClaude("StopFailure", "error", "rate_limit")
	notice := a.Notice(id, task.NoticeWakeFailed)
	require.Contains(a.T, notice.Text, "its turn failed (rate_limit). It is tried again after "+pause)
	require.False(a.T, notice.Task.SessionHas)
	return id
}

func turnDies(a agent) {
	id := a.diedOnALimit("15s")
	assert.NotEqual(a.T, a.wake(1).Text, a.wake(2).Text)
	a.asClaude("UserPromptSubmit", "prompt", a.wake(2).Text)
	a.asClaude("Stop")
	assert.Equal(a.T, task.WakeAcknowledged, a.Done(id).Wake.State)
	assert.Equal(a.T, []task.NoticeKind{task.NoticeResult, task.NoticeWakeFailed}, a.kinds(id))
}

func redeliveredAfterDeath(a agent) {
	id := a.diedOnALimit("1h")
	a.onWake(acknowledge)
	a.person().Must("redeliver", string(id))
	assert.Equal(a.T, task.WakeAcknowledged, a.Done(id).Wake.State)
	assert.Equal(a.T, []task.ID{id, id}, a.woken())
}

func cancelledAfterDeath(a agent) {
	id := a.diedOnALimit("1h")
	a.person().Must("cancel", string(id))
	assert.Equal(a.T, task.WakeSkipped, a.Done(id).Wake.State)
	assert.Len(a.T, a.wakes(), 1)
}

func branch(parent agent) {
	parent.Repo(map[string]string{"code.go": "one"})
	parent.onWake(acknowledge)
	held, first := parent.held("--apply", "true")
	later, second := parent.held()
	child := agent{Home: parent.Home, session: parent.session + "-branch"}
	transcript := parent.Write(parent.Path(string(child.session)+".jsonl"), `{"forkedFrom":{"sessionId":"`+string(parent.session)+`"}}`+"\n")
	parent.hook("SessionEnd", "reason", "resume")
	child.hook("SessionStart", "source", "fork", "transcript_path", transcript)
	child.prompt("try it another way")
	child.stop()
	first.Open()
	assert.Equal(parent.T, child.session, parent.wake(1).Session)
	assert.True(parent.T, parent.Done(held).AwaitsDecision(), "the prompt in the branch did not count")

	parent.T.Log("a parent that is opened again gets its own results")
	parent.hook("SessionStart", "source", "resume")
	second.Open()
	assert.Equal(parent.T, parent.session, parent.wake(2).Session)
	assert.Equal(parent.T, envelope.Applicable, parent.Done(later).Verdict.Class)
}

func TestClaudeMayReadItsOwnTasksAndNothingMore(t *testing.T) {
	t.Parallel()
	a := newAgent(t, rig.New(t))
	own, others := string(a.Run("--no-wake", "--", "true")), string(a.Run("--session", "another", "--no-wake", "--", "true"))
	allows := func(a agent, tool string, input map[string]any) bool {
		event, err := json.Marshal(map[string]any{"hook_event_name": "PreToolUse", "session_id": a.session, "tool_name": tool, "tool_input": input})
		require.NoError(t, err)
		return strings.Contains(a.feed(string(event), "--agent", "claude").Stdout, `"permissionDecision":"allow"`)
	}
	spell := strings.NewReplacer("OWN", own, "OTHERS", others, "STATE", a.State, "BIN", rig.Bin)
	for line, want := range map[string]bool{
		"starter show OWN": true, "ROUSE_HOME=STATE BIN/starter show --json OWN": true, "starter logs OWN -n 50 2>&1": true,
		"starter wait --timeout=2m OWN": true,

		"starter show OTHERS": false, "starter wait OWN OTHERS": false, "starter show": false, "starter show last": false,
		"starter cancel OWN": false, "starter rerun OWN": false, "starter accept OWN": false, "starter run -- true": false,
		"starter show OWN; touch x": false, "starter show OWN\ntouch x": false, "starter show OWN\n": false, "starter show OWN > x": false,
		"starter show OWN | sh": false, "starter show $(echo OWN)": false, "touch x starter show OWN": false, "./starter show OWN": false,
		"PATH=. starter show OWN": false, "ROUSE_HOME=/elsewhere starter show OWN": false, "starter show --session x OWN": false, "": false,
	} {
		assert.Equal(t, want, allows(a, "Bash", map[string]any{"command": spell.Replace(line)}), line)
	}
	show := map[string]any{"command": "starter show " + own}
	assert.False(t, allows(agent{a.With("PATH=/usr/bin:/bin"), a.session}, "Bash", show), "the word may mean another program")
	show["dangerouslyDisableSandbox"] = true
	assert.False(t, allows(a, "Bash", show))
	assert.True(t, allows(a, "mcp__rouse__logs", map[string]any{"id": own}))
	assert.False(t, allows(a, "mcp__rouse__show", map[string]any{"id": others}))
	assert.False(t, allows(a, "mcp__rouse__cancel", map[string]any{"id": own}))
}

func TestAHookAroundAToolStartsNoWorker(t *testing.T) {
	t.Parallel()
	a := newAgent(t, rig.New(t))
	a.Must("run", "--wait", "--", "true")
	a.Must("daemon", "stop")
	for _, name := range []string{"PreToolUse", "PostToolUse", "PostToolUseFailure"} {
		assert.Equal(t, rig.Result{}, a.feed(a.event(name, "tool_name", "Bash", "tool_input", "of another shape"), "--agent", "claude"))
	}
	assert.Zero(t, a.WorkerPID())
}
