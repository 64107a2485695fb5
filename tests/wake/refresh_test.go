package wake

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestAStaleCheckIsRunAgain(t *testing.T) {
	share(t, map[string]func(agent){
		"one wake brings a current pass":              oneCurrentWake,
		"a failure is told at once":                   failureAtOnce,
		"a delivered pass wakes only if it now fails": deliveredPass,
		"a pass that stays current runs once":         staysCurrent,
		"files at rest do with no hooks":              atRest,
		"it gives up, and says so":                    givesUp,
		"the session's own rerun takes its place":     ownRerun,
		"a run in the foreground takes its place":     foregroundSettlesRefresh,
		"a cleared conversation gets no run":          clearedGetsNoRun,
		"a session with no route is offered one":      offeredCurrent,
		"a pass lost with its turn is told again":     lostPass,
		"only the user's config turns it on":          turnedOnByKind,
		"what may change things is refused":           refusals,
		"edits and turn ends in a seeded mix":         seededMix,
	})
}

// check is a repository whose check prints the file "code", and fails if that says "broken".
type check struct {
	agent
	script string
}

func newCheck(a agent) check {
	a.onWake(acknowledge)
	a.Repo(map[string]string{"code": "first"})
	// The script is outside the repository. It waits for as long as a file beside it exists.
	script := a.Write(a.Work+".check", "#!/bin/sh\ncode=$(cat code); : > \"$0.began\"\nwhile [ -e \"$0.hold\" ]; do sleep 0.05; done\n"+
		"echo \"saw $code $COLOUR$(cat)\"; [ \"$code\" != broken ]\n")
	c := check{a, script}
	a.T.Cleanup(c.letGo)
	return c
}

func (c check) hold()  { c.Write(c.script+".hold", "") }
func (c check) letGo() { _ = os.Remove(c.script + ".hold") }

func (c check) start(flags ...string) task.ID { return c.Run(append(flags, "--", c.script)...) }

// editedMeanwhile returns a run that has ended, and during which the file was given new content.
func (c check) editedMeanwhile(code string, flags ...string) task.ID {
	c.hold()
	_ = os.Remove(c.script + ".began")
	id := c.start(flags...)
	rig.Eventually(c.T, "the check to begin", func() bool { return c.Exists(c.script + ".began") })
	c.Write("code", code)
	c.letGo()
	c.Notice(id, task.NoticeResult)
	return id
}

// runs lists the session's tasks, oldest first.
func (c check) runs() []task.Task {
	tasks, _ := api.List.Call(c.T.Context(), c.Client().IfRunning(), task.Filter{Session: c.session})
	slices.Reverse(tasks)
	return tasks
}

func (c check) run(n int) task.ID {
	c.T.Helper()
	rig.Eventually(c.T, fmt.Sprint("run ", n), func() bool { return len(c.runs()) >= n })
	return c.runs()[n-1].ID
}

func (c check) hasEnvironment(id task.ID) bool {
	return home.Home(c.State).Task(id).Has(home.CallerFile)
}

// atRest waits until no run can follow, since no environment is left, and returns the runs.
func (c check) atRest() (runs []task.Task) {
	c.T.Helper()
	rig.Eventually(c.T, "every environment to be erased", func() bool {
		runs = c.runs()
		return len(runs) > 0 && !slices.ContainsFunc(runs, func(t task.Task) bool { return c.hasEnvironment(t.ID) }) && len(c.runs()) == len(runs)
	})
	return runs
}

// delivered runs the check in a turn, which hears of it with a tool's result.
func (c check) delivered(flags ...string) task.ID {
	c.prompt("work on it")
	id := c.start(flags...)
	assert.Contains(c.T, c.heardMidTurn(), id)
	c.afterTool()
	c.Done(id)
	return id
}

// stopLine ends the turn, and returns what the person is shown.
func (c check) stopLine() string {
	var reply map[string]string
	if printed := c.feed(c.event("Stop")).Stdout; printed != "" {
		require.NoError(c.T, json.Unmarshal([]byte(printed), &reply))
		require.Len(c.T, reply, 1, "anything else would go to the model")
	}
	return reply["systemMessage"]
}

func (c check) inForeground(line string) {
	event, err := json.Marshal(map[string]any{
		"hook_event_name": "PostToolUse", "session_id": c.session, "cwd": c.Work, "tool_name": "Bash", "tool_input": map[string]string{"command": line},
	})
	require.NoError(c.T, err)
	c.feed(string(event))
}

func oneCurrentWake(a agent) {
	c := newCheck(a)
	c.prompt("work on it")
	c.hold()
	run := c.With("COLOUR=blue").Command("run", "--refresh", "--stdin", "--", c.script)
	run.Stdin = strings.NewReader(" and input")
	started := c.Finish(run)
	assert.Contains(c.T, started.Stderr, "Rouse runs it again, up to 3 times")
	first := c.run(1)
	c.Write("code", "second")
	c.letGo()
	notice := c.Notice(first, task.NoticeResult).Text
	assert.Contains(c.T, notice, "Rouse runs it again")
	assert.NotContains(c.T, notice, "is being woken")
	assert.Empty(c.T, c.afterTool())
	assert.Empty(c.T, c.prompt("and another thing"))
	assert.Empty(c.T, c.stopLine())

	runs := c.atRest()
	require.Len(c.T, runs, 2)
	assert.Equal(c.T, []task.ID{runs[1].ID}, c.woken())
	assert.Equal(c.T, "saw second blue and input", runs[1].Tail)
	assert.Contains(c.T, c.wake(1).Text, "Verdict: applicable")
	assert.Contains(c.T, c.wake(1).Text, "It replaces task "+string(first))
	assert.Equal(c.T, &task.Wake{State: task.WakeSkipped, Detail: "task " + string(runs[1].ID) + " runs it again on the newer files"}, runs[0].Wake)
	assert.Equal(c.T, []task.NoticeKind{task.NoticeResult}, c.kinds(first))
	assert.Equal(c.T, []task.ID{runs[1].ID}, c.inbox())
	assert.Equal(c.T, envelope.Discard, c.Done(first).Verdict.Class)
	assert.Empty(c.T, c.prompt("anything new?"))
}

func failureAtOnce(a agent) {
	c := newCheck(a)
	c.Write("code", "broken")
	c.prompt("work on it")
	first := c.editedMeanwhile("mended", "--refresh")
	assert.Regexp(c.T, "Task "+string(first)+" failed.*Do not rerun it", c.heardMidTurn())
	c.stop()
	runs := c.atRest()
	require.Len(c.T, runs, 2)
	assert.Equal(c.T, []task.ID{runs[1].ID}, c.woken())
	assert.Contains(c.T, c.wake(1).Text, "succeeded")
}

func deliveredPass(a agent) {
	c := newCheck(a)
	c.delivered("--refresh")
	c.Write("code", "second")
	assert.Empty(c.T, c.stopLine())
	runs := c.atRest()
	require.Len(c.T, runs, 2)
	assert.Equal(c.T, "saw second", strings.TrimSpace(runs[1].Tail))
	assert.Equal(c.T, task.WakeSkipped, runs[1].Wake.State)
	assert.Empty(c.T, c.wakes())

	c.delivered("--refresh")
	c.Write("code", "broken")
	c.stop()
	runs = c.atRest()
	require.Len(c.T, runs, 4)
	assert.Equal(c.T, []task.ID{runs[3].ID}, c.woken())
	assert.Contains(c.T, c.wake(1).Text, "the failure still stands")
}

func staysCurrent(a agent) {
	c := newCheck(a)
	id := c.delivered("--refresh")
	assert.True(c.T, c.hasEnvironment(id))
	c.stop()
	c.atRest()
	// A later turn is not the one that got the pass.
	c.prompt("go on")
	c.Write("code", "broken")
	assert.Contains(c.T, c.shownLine(), "is stale")
	assert.Len(c.T, c.runs(), 1)
}

func atRest(a agent) {
	c := newCheck(a)
	c.editedMeanwhile("second", "--refresh")
	runs := c.atRest()
	require.Len(c.T, runs, 2)
	assert.Equal(c.T, []task.ID{runs[1].ID}, c.woken())
}

func givesUp(a agent) {
	c := newCheck(a)
	c.prompt("work on it")
	c.shell("echo $ROUSE_TASK | dd of=code", "--refresh")
	c.stop()
	runs := c.atRest()
	require.Len(c.T, runs, 1+task.MaxRefreshes)
	last := runs[task.MaxRefreshes].ID
	assert.Equal(c.T, []task.ID{last}, c.woken())
	assert.Regexp(c.T, "advisory .*run it again 3 times.*has given up", c.wake(1).Text)
	assert.Contains(c.T, c.Notice(last, task.NoticeResult).Text, "has given up")
}

func ownRerun(a agent) {
	c := newCheck(a)
	c.prompt("work on it")
	c.editedMeanwhile("second", "--refresh")
	c.hold()
	second := c.start("--refresh")
	c.stop()
	c.letGo()
	assert.Len(c.T, c.atRest(), 2)
	assert.Equal(c.T, []task.ID{second}, c.woken())
}

func foregroundSettlesRefresh(a agent) {
	c := newCheck(a)
	c.Write("code", "broken")
	c.delivered("--refresh")
	c.Write("code", "mended")
	c.settled(c.script + " 2>&1 | tail -5")
	c.stop()
	assert.Len(c.T, c.atRest(), 1)
}

func (c check) state() session.State {
	state, err := session.Store{Home: home.Home(c.State)}.Get(c.session)
	require.NoError(c.T, err)
	return state
}

// settled runs the check in the foreground, and waits until that is noted: a hook does not wait for a worker that is slow.
func (c check) settled(line string) {
	before := c.state().Checks[0].Settled
	c.inForeground(line)
	rig.Eventually(c.T, "the run to be noted", func() bool { return c.state().Checks[0].Settled != before })
}

// shownLine ends turns until the line is shown: a hook does not wait for files that are slow to read.
func (c check) shownLine() (line string) {
	c.T.Helper()
	rig.Eventually(c.T, "the line", func() bool {
		line = c.stopLine()
		return line != ""
	})
	return line
}

func clearedGetsNoRun(a agent) {
	c := newCheck(a)
	c.prompt("work on it")
	c.editedMeanwhile("second", "--refresh")
	assert.Empty(c.T, c.afterTool())
	c.hook("SessionStart", "source", "clear")
	assert.Len(c.T, c.atRest(), 1)
	assert.Empty(c.T, c.wakes())
}

func offeredCurrent(a agent) {
	c := newCheck(a)
	c.Configure("")
	c.prompt("work on it")
	first := c.editedMeanwhile("second", "--refresh")
	assert.Empty(c.T, c.afterTool())
	c.stop()
	second := c.Done(c.run(2)).ID
	offered := c.offer()
	assert.Contains(c.T, offered, "Task "+string(second)+" succeeded")
	assert.NotContains(c.T, offered, "Task "+string(first))
}

func lostPass(a agent) {
	c := newCheck(a)
	c.delivered("--refresh")
	c.Write("code", "second")
	c.hold()
	c.hook("StopFailure", "error", "rate_limit")
	c.Notice(c.run(1), task.NoticeWakeFailed)
	c.letGo()
	assert.Equal(c.T, []task.ID{c.run(2)}, idsOf(c.wake(1).Tasks))
}

func turnedOnByKind(a agent) {
	c := newCheck(a)
	tools := c.With("PATH=" + c.Work + ".bin:" + c.Env.Get("PATH"))
	c.Write(c.Work+".bin/jest", "#!/bin/sh\n")
	start := func(args ...string) api.Dispatched {
		return rig.JSON[api.Dispatched](tools, append([]string{"run"}, args...)...)
	}
	assert.False(c.T, start("jest").Contract.Refresh)

	c.Configure("kinds:\n  test: {refresh: true}")
	assert.Equal(c.T, task.Contract{Kind: "test", Matched: true, Check: true, Refresh: true, IgnoreProse: true}, start("jest").Contract)
	assert.Equal(c.T, "snapshots", start("jest", "-u").Contract.Kind)
	update := start("--kind", "test", "jest", "-u")
	assert.False(c.T, update.Contract.Refresh)
	assert.Contains(c.T, strings.Join(update.Remarks, "\n"), "is not run again, as its command is no test")

	c.Configure("kinds:\n  test: {refresh: false}")
	assert.Equal(c.T, task.Contract{Kind: "test", Matched: true, Check: true, IgnoreProse: true}, start("jest").Contract)

	c.Configure("kinds:\n  test: {refresh: true}")
	c.Write(".rouse.yaml", "kinds:\n  test: {check: true, match: ['true']}")
	assert.Equal(c.T, task.Contract{Kind: "test", Matched: true, Check: true}, start("true").Contract)
	c.Write(".rouse.yaml", "kinds:\n  mine: {check: true, refresh: true, match: ['true']}")
	assert.False(c.T, start("true").Contract.Refresh)
	assert.Contains(c.T, c.Starter("run", "--kind", "mine", "true").Stderr, "a repository may not turn on")
}

func refusals(a agent) {
	c := newCheck(a)
	for why, args := range map[string][]string{
		"it has an apply":                    {"--apply", "true", "true"},
		"it waits for CI":                    {"--shell", "gh run watch 1"},
		"is no test, lint":                   {"--kind", "test", "--shell", "go test ./... -update"},
		"and may change things":              {"--shell", "gofmt -w . && go test ./..."},
		"--kind check says that it does not": {"--shell", "./scripts/deploy now"},
		"no file counts":                     {"--no-workspace", "true"},
	} {
		refused := c.Starter(append([]string{"run", "--refresh"}, args...)...)
		assert.NotZero(c.T, refused.Code)
		assert.Contains(c.T, refused.Stderr, why)
	}
	piped := c.Command("run", "--refresh", "cat")
	piped.Stdin = strings.NewReader("input")
	assert.Contains(c.T, c.Finish(piped).Stderr, "its stdin is a pipe")
	assert.Empty(c.T, c.runs())
}

// seededMix takes the file's content as its oracle: each pass that the session hears of must have seen what is there.
func seededMix(a agent) {
	c := newCheck(a)
	random := rand.New(rand.NewPCG(23, 1))
	heard := 0
	hear := func(text string) {
		for _, run := range c.runs() {
			if strings.Contains(text, "Task "+string(run.ID)+" ") {
				heard++
				assert.Equal(c.T, "saw "+c.Read("code"), strings.TrimSpace(run.Tail), text)
			}
		}
	}
	const rounds = 6
	for round := range rounds {
		hear(c.prompt("work on it"))
		c.hold()
		id, wakes := c.start("--refresh"), len(c.wakes())
		for step := range 6 {
			switch random.IntN(4) {
			case 0:
				c.letGo()
				c.Notice(id, task.NoticeResult)
			case 1:
				hear(c.afterTool())
			default:
				c.Write("code", fmt.Sprint(round, ".", step))
			}
		}
		c.stop()
		c.letGo()
		runs := c.atRest()
		for _, wake := range c.wakes()[wakes:] {
			hear(wake.Text)
		}
		assert.Equal(c.T, "saw "+c.Read("code"), strings.TrimSpace(runs[len(runs)-1].Tail))
		assert.Equal(c.T, round+1, heard, "each round is heard of once")
	}
}

func TestChecksAreRunAgainOneAtATime(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	checks := []check{newCheck(newAgent(t, h)), newCheck(newAgent(t, h))}
	for _, c := range checks {
		c.prompt("work on it")
		c.editedMeanwhile("second", "--refresh")
		c.hold()
	}
	for _, c := range checks {
		c.stop()
	}
	checks[0].run(2)
	checks[1].letGo()
	// A whole other task gives the second time to start, if it were going to.
	checks[0].Done(checks[0].person().Run("sleep", "1.5"))
	checks[0].letGo()
	first, second := checks[0].atRest()[1], checks[1].atRest()[1]
	assert.False(t, second.CreatedAt.Before(first.Outcome.EndedAt))
}

func TestARefreshOutlivesItsWorker(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	withheld, delivered := newCheck(newAgent(t, h)), newCheck(newAgent(t, h))
	delivered.delivered("--refresh")
	delivered.Write("code", "broken")
	h.Must("daemon", "stop")
	delivered.stop()
	assert.Contains(t, delivered.wake(1).Text, "failed")

	withheld.prompt("work on it")
	withheld.editedMeanwhile("second", "--refresh")
	assert.Empty(t, withheld.afterTool())
	h.KillWorker()
	withheld.hold()
	withheld.stop()
	second := withheld.run(2)
	h.KillWorker()
	withheld.letGo()
	assert.Len(t, withheld.atRest(), 2)
	assert.Equal(t, []task.ID{second}, withheld.woken())
	for _, run := range withheld.runs() {
		withheld.Notice(run.ID, task.NoticeResult)
	}
}

func TestATurnThatEndsOnAStalePass(t *testing.T) {
	t.Parallel()
	c := newCheck(newAgent(t, rig.New(t)))
	id := c.delivered("--kind", "check", "--title", "the\ttests")
	assert.Empty(t, c.stopLine())

	c.Write("code", "second")
	assert.Regexp(t, "^Rouse: the last pass of `the.tests` is stale \\(code changed\\). To run it again: .*starter rerun "+string(id)+"$", c.shownLine())
	assert.Empty(t, c.stopLine(), "nothing has changed since the person was told")

	c.Write("code", "third")
	c.settled("cd " + c.Work + " && timeout 60 " + c.script + " | tail")
	assert.Empty(t, c.stopLine())

	c.Write("code", "fourth")
	c.inForeground(c.script + " --only-one-test")
	c.shownLine()

	c.Write("code", "fifth")
	c.delivered("--kind", "check")
	assert.Empty(t, c.stopLine())

	c.Write("code", "broken")
	c.delivered("--kind", "check")
	c.Write("code", "sixth")
	assert.Empty(t, c.stopLine(), "a failure is no pass")
	assert.Len(t, c.runs(), 3)
	assert.Empty(t, c.wakes())
}
