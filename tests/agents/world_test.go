//go:build outside

package agents

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/agentrig"
	"github.com/rouse/rouse/tests/rig"
)

// world is a user who has a real agent, and has run `starter setup`.
type world struct {
	*agentrig.Rig
	t    testing.TB
	user *rig.Home
}

func setUp(tb testing.TB, agent agents.Name) world {
	tb.Helper()
	w := install(tb, agent)
	w.Run("starter", "setup", string(agent))
	return w
}

// install is a user who has the agent and Rouse's programs, and has not yet run `starter setup`.
func install(tb testing.TB, agent agents.Name) world {
	tb.Helper()
	// Made first, so that the worker is stopped after the agent, whose hooks could start it.
	user := rig.New(tb)
	w := world{Rig: agentrig.New(tb, agent), t: tb, user: user}
	installed := user.Path("it's a bin")
	require.NoError(tb, os.Mkdir(installed, 0o700))
	for _, name := range []string{"starter", "worker"} {
		require.NoError(tb, os.Link(filepath.Join(rig.Bin, name), filepath.Join(installed, name)))
	}
	require.NoError(tb, os.Symlink(filepath.Join(installed, "starter"), filepath.Join(w.Bin, "starter")))
	w.Env = w.Env.With("ROUSE_HOME", user.State).With("ROUSE_CONFIG", user.Config)
	user.Env, user.Work = w.Env, w.Dir
	w.Model.Script(readsResults)
	return w
}

const output = "the answer is 42"

var (
	wakeLine = regexp.MustCompile(`Task (\w+) .* Read the result with: (.+ show \w+)`)
	footer   = regexp.MustCompile(`task (\w+) · `)
)

func found(id string) string { return "Task " + id + " found 42." }

// readsResults is a model that obeys an order, runs the command that a wake names, and tells what it read.
func readsResults(r agentrig.Request) agentrig.Reply {
	wake, shown := wakeLine.FindStringSubmatch(r.News), footer.FindStringSubmatch(r.News)
	switch {
	case len(r.Tools) == 0:
		return agentrig.Reply{Text: agentrig.Answer}
	case shown != nil && strings.Contains(r.News, output):
		return agentrig.Reply{Text: found(shown[1])}
	case wake != nil && !strings.Contains(r.News, "RUN[["):
		return agentrig.Reply{Shell: wake[2]}
	}
	return agentrig.Obey(r)
}

// job is a task that runs until its latch opens.
type job struct {
	task.Task
	latch rig.Latch
}

// script writes a program that waits for a latch, and then prints the output.
func (w world) script() (string, rig.Latch) {
	latch, dir := w.user.Latch(), w.user.For(w.t).Work
	return w.user.Write(filepath.Join(dir, "job"), "#!/bin/sh\n"+latch.Wait()+"\necho "+output+"\n"), latch
}

func (w world) tasks() []task.Task {
	tasks, _ := api.List.Call(w.t.Context(), w.user.Client().IfRunning(), task.Filter{})
	return tasks
}

// started waits for the job at a latch, and for its session's turn to end.
func (w world) started(latch rig.Latch) job {
	w.t.Helper()
	latch.Reached()
	j := job{Task: w.tasks()[0], latch: latch}
	w.idle(j)
	return j
}

// dispatch has the agent start a job from its shell.
func (w world) dispatch(window *agentrig.Window, flags ...string) job {
	w.t.Helper()
	script, latch := w.script()
	window.Prompt(agentrig.Order(strings.Join(slices.Concat([]string{"starter run"}, flags, []string{"--", script}), " ")))
	return w.started(latch)
}

// dispatchByMCP has the agent call the run tool, which must wait for the user's yes.
// From then on the model reads results with the show tool.
func (w world) dispatchByMCP(window *agentrig.Window, toolPrefix, question string) job {
	w.t.Helper()
	script, latch := w.script()
	before := len(w.tasks())
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		switch wake := wakeLine.FindStringSubmatch(r.News); {
		case len(r.Tools) == 0 || r.AfterTool:
		case strings.Contains(r.News, "use the tool"):
			return agentrig.Reply{Tool: toolPrefix + "run", Args: map[string]any{"argv": []string{script}, "dir": w.Dir}}
		case wake != nil:
			return agentrig.Reply{Tool: toolPrefix + "show", Args: map[string]any{"id": wake[1]}}
		}
		return readsResults(r)
	})
	window.Prompt("use the tool")
	window.Await(question)
	require.Len(w.t, w.tasks(), before)
	window.PressUntil("Enter", func() bool { return !strings.Contains(window.Screen(), question) })
	return w.started(latch)
}

func (w world) state(j job) session.State {
	state, err := session.Store{Home: home.Home(w.user.State)}.Get(j.Session)
	require.NoError(w.t, err)
	return state
}

// prompted is when the user last prompted a job's session.
func (w world) prompted(j job) time.Time {
	w.t.Helper()
	reply, err := api.Session.Call(w.t.Context(), w.user.Client(), api.SessionRequest{Session: j.Session})
	require.NoError(w.t, err)
	return reply.Prompted
}

func (w world) idle(j job) {
	w.t.Helper()
	agentrig.Until(w.t, "the turn ends", func() bool { return !w.state(j).Busy })
}

func (w world) is(j job, status agents.Status) func() bool {
	return func() bool { return w.state(j).Agent.Status(w.t.Context(), w.Env) == status }
}

// turns lists the calls of the conversation, without those for a title or a report, which have one tool at most.
func (w world) turns() []agentrig.Request {
	return slices.DeleteFunc(w.Model.Requests(), func(r agentrig.Request) bool { return len(r.Tools) <= 1 })
}

// wakes ends the job, and checks that the idle session's very next model call is the wake. It returns that call.
func (w world) wakes(j job) agentrig.Request {
	w.t.Helper()
	require.True(w.t, j.Delivery.Wake, "no wake was promised")
	asked, before := w.prompted(j), len(w.turns())
	j.latch.Open()
	assert.Contains(w.t, w.Model.Await("task "+string(j.ID)+" · ").News, output)
	first := w.turns()[before]
	assert.Contains(w.t, first.News, "approves nothing")
	assert.Contains(w.t, first.News, "show "+string(j.ID))
	assert.NotContains(w.t, first.News, output)
	assert.True(w.t, strings.Contains(first.Body, "RUN[[") || strings.Contains(first.Body, "use the tool"), "the history is missing")
	assert.Equal(w.t, task.WakeAcknowledged, w.user.Done(j.ID).Wake.State)
	state := w.state(j)
	assert.False(w.t, slices.ContainsFunc(state.Wakes, func(m session.Message) bool {
		return m.State == task.WakePending && m.Results[j.ID] > 0
	}), "the hook did not see the marker")
	assert.Equal(w.t, asked, w.prompted(j), "the wake was taken for the user's prompt")
	w.idle(j)
	return first
}

// wakesIn is wakes, with the answer shown in the window.
func (w world) wakesIn(window *agentrig.Window, j job) agentrig.Request {
	w.t.Helper()
	first := w.wakes(j)
	window.Await(found(string(j.ID)))
	return first
}

// staysAsleep ends the job, and checks that no model hears of it.
func (w world) staysAsleep(j job) task.Task {
	w.t.Helper()
	before := len(w.turns())
	j.latch.Open()
	done := w.user.Done(j.ID)
	assert.Equal(w.t, before, len(w.turns()), "the model was called")
	assert.Contains(w.t, w.user.Notice(j.ID, task.NoticeResult).Text, output)
	return done
}

// offers checks that the result comes with the user's next prompt.
func (w world) offers(window *agentrig.Window, j job) {
	w.t.Helper()
	// A hook does not wait for a worker that is slow, so it may take another prompt.
	agentrig.Until(w.t, "the result is offered", func() bool {
		window.Prompt("what is new")
		w.idle(j)
		return slices.ContainsFunc(w.turns(), func(r agentrig.Request) bool { return strings.Contains(r.News, "show "+string(j.ID)) })
	})
}

// healthy checks that the agent took up the skill, and that doctor finds no fault.
func (w world) healthy() {
	w.t.Helper()
	body := w.turns()[0].Body
	assert.True(w.t, strings.Contains(body, "in place of sleeping") || strings.Contains(body, "rouse/SKILL.md"), "the skill is missing")
	assert.Contains(w.t, w.Run("starter", "doctor", string(w.Agent)), w.Agent.Title()+" is set up")
}

// reports checks that a job from inside a session gets its report from that agent's own CLI.
func (w world) reports(window *agentrig.Window) {
	w.t.Helper()
	j := w.dispatch(window, "--report", "--no-wake")
	assert.Equal(w.t, &task.Report{State: task.ReportDone, Text: agentrig.Answer}, w.staysAsleep(j).Report)
}
