//go:build outside

package agents

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/agentrig"
	"github.com/rouse/rouse/tests/rig"
)

const toldTheAnswer = "The job found 42."

var outputFile = regexp.MustCompile(`<output-file>(.+?)</output-file>`)

// usesOwnJobs is a model that runs orders with these arguments, and reads a job's output when it is told of its end.
func usesOwnJobs(arguments args) func(agentrig.Request) agentrig.Reply {
	return func(r agentrig.Request) agentrig.Reply {
		switch file := outputFile.FindStringSubmatch(r.News); {
		case len(r.Tools) == 0:
		case strings.Contains(r.News, output):
			return agentrig.Reply{Text: toldTheAnswer}
		case file != nil:
			return agentrig.Reply{Tool: "Read", Args: args{"file_path": file[1]}}
		}
		reply := agentrig.Obey(r)
		reply.Args = arguments
		return reply
	}
}

func (w world) inRepository() {
	w.user.Write("a.c", "one")
	w.Run("git", "init", "-q")
}

// followed waits until the job at a latch is the newest task, and its session is idle.
func (w world) followed(latch rig.Latch, before int) job {
	w.t.Helper()
	agentrig.Until(w.t, "the job is a task", func() bool { return len(w.tasks()) > before })
	return w.started(latch)
}

func (w world) notificationOf(j job) agentrig.Request {
	w.t.Helper()
	return w.Model.Await("<output-file>" + j.Followed().Output)
}

func TestClaudesOwnJobIsFollowedAtNoCost(t *testing.T) {
	t.Parallel()
	w := install(t, agents.Claude)
	w.inRepository()
	script, latch := w.script()
	w.allowOnly("Bash(" + script + ")")
	w.Run("starter", "setup", "claude")
	w.Model.Script(usesOwnJobs(args{"run_in_background": true}))
	window := w.Start()
	meter := w.meter(window)
	window.Prompt(agentrig.Order(script))
	meter.untilShown(agentrig.Answer)
	j := w.followed(latch, 0)
	assert.NotZero(t, j.Adopted.PID)
	w.user.Write("a.c", "two")
	latch.Open()
	assert.Equal(t, cost{Prompts: 0, Requests: 4}, meter.untilShown(toldTheAnswer))

	told := w.notificationOf(j).News
	assert.Contains(t, told, "Verdict: advisory (a.c")
	assert.NotContains(t, told, output)
	done := w.user.Done(j.ID)
	assert.Equal(t, "succeeded (exit 0)", done.Outcome.String())
	assert.Equal(t, output, done.Tail)
	assert.Nil(t, done.Wake)
	window.Prompt("what is new")
	assert.NotContains(t, w.Model.Await("what is new").News, j.ID)
	assert.Len(t, w.turns(), 5)
}

func TestClaudesOwnJobsLateAndKilled(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Claude)
	w.inRepository()
	window := w.Start()
	start := func(arguments args, after string) rig.Latch {
		script, latch := w.script()
		w.Model.Script(usesOwnJobs(arguments))
		window.Prompt(agentrig.Order(script + after))
		latch.Reached()
		return latch
	}
	endsLate := func(j job) {
		j.latch.Open()
		assert.Contains(t, w.notificationOf(j).News, "the time before the job went to the background")
		done := w.user.Done(j.ID)
		assert.Equal(t, envelope.Advisory, done.Verdict.Class)
		assert.Equal(t, "failed (exit 3)", done.Outcome.String())
		w.idle(j)
	}

	t.Log("a job that passes its time-out")
	endsLate(w.followed(start(args{"timeout": 1000}, "; exit 3"), 0))

	t.Log("a job that the user sends to the background")
	latch := start(nil, "; exit 3")
	window.PressUntil("C-b", func() bool { return len(w.tasks()) == 2 })
	endsLate(w.followed(latch, 1))

	t.Log("a job that dies with its session")
	j := w.followed(start(args{"run_in_background": true}, ""), 2)
	window.Quit()
	assert.Contains(t, w.user.Notice(j.ID, task.NoticeResult).Text, "It died with the Claude Code session")
}

// usesTheRunTool is a model that starts a job as an MCP task, and needs no call to read its result.
func (w world) usesTheRunTool(script string) {
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		switch {
		case len(r.Tools) == 0:
		case strings.Contains(r.News, output):
			return agentrig.Reply{Text: toldTheAnswer}
		case strings.Contains(r.News, "use the tool") && !r.AfterTool:
			return agentrig.Reply{Tool: "mcp__rouse__run", Args: args{"argv": []string{script}, "dir": w.Dir}}
		}
		return agentrig.Reply{Text: agentrig.Answer}
	})
}

func TestClaudeGetsAnMCPTasksResult(t *testing.T) {
	t.Parallel()
	w := setUpStrictClaude(t, true)
	w.inRepository()
	window := w.Start()
	start := func() (job, *meter) {
		script, latch := w.script()
		w.usesTheRunTool(script)
		meter, before := w.meter(window), len(w.tasks())
		window.Prompt("use the tool")
		meter.until("the job starts", func() bool { return len(w.tasks()) > before })
		return w.started(latch), meter
	}
	heardOnce := func(j job, before int) {
		window.Prompt("what about " + string(j.ID))
		w.idle(j)
		heard := slices.DeleteFunc(w.turns()[before:], func(r agentrig.Request) bool { return strings.Contains(r.News, "what about") })
		require.Len(t, heard, 1)
		assert.Contains(t, heard[0].News, "[applicable]")
		assert.False(t, slices.ContainsFunc(w.turns(), func(r agentrig.Request) bool { return strings.Contains(r.News, "show "+string(j.ID)) }))
	}

	j, meter := start()
	assert.Contains(t, w.turns()[0].Tools, "mcp__rouse__run")
	j.latch.Open()
	assert.Equal(t, cost{Prompts: 1, Requests: 3}, meter.untilShown(toldTheAnswer))
	assert.Equal(t, task.WakeSkipped, w.user.Done(j.ID).Wake.State)
	heardOnce(j, 2)

	t.Log("the job ends while the session is closed")
	j, _ = start()
	window.Quit()
	j.latch.Open()
	assert.Equal(t, task.WakeFailed, w.user.Done(j.ID).Wake.State)
	before := len(w.turns())
	window = w.Start("--resume", string(j.Session))
	w.Model.Await("task " + string(j.ID) + " · ")
	w.idle(j)
	heardOnce(j, before)
}

func TestClaudeGetsAnMCPTaskWithNoRouteAndAfterClear(t *testing.T) {
	t.Parallel()
	w := install(t, agents.Claude)
	w.Write(".claude/settings.json", `{"crossSessionInbound":"refuse","permissions":{"defaultMode":"default","allow":["mcp__rouse__run"]}}`)
	w.Run("starter", "setup", "claude")
	window := w.Start()
	script, latch := w.script()
	w.usesTheRunTool(script)
	window.Prompt("use the tool")
	j := w.started(latch)
	require.False(t, j.Delivery.Wake, "the session has a route after all")
	window.Type("/clear", w.is(j, agents.Replaced))
	latch.Open()
	assert.Contains(t, w.Model.Await(output).News, "the conversation was cleared")
	window.Await(toldTheAnswer)
}
