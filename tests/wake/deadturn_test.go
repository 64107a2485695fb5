package wake

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

const repeat = "This is a repeat"

func TestEveryRouteSurvivesATurnThatDies(t *testing.T) {
	cases := map[string]func(agent){
		"an answered result is not repeated":      answeredStaysAnswered,
		"a task that asked for no wake gets none": diesWithNoWake,
		"the person is told of the first death":   diesTwice,
	}
	for name, give := range map[string]func(agent) task.ID{
		"a wake": func(a agent) task.ID {
			id := a.shell("true")
			a.prompt(a.wake(1).Text)
			return id
		},
		"a wake to an agent that tells only of the death": func(a agent) task.ID {
			return a.reaches(a.shell("true"), task.WakeSent).ID
		},
		"a wake, and then a reading": func(a agent) task.ID {
			id := a.shell("true")
			a.prompt(a.wake(1).Text)
			a.Must("show", string(id))
			a.toolBatch()
			return a.Done(id).ID
		},
		"a tool's result, beside other calls of the same response": func(a agent) task.ID {
			id := a.waitingWake()
			a.heardMidTurn()
			a.toolBatch()
			return a.Done(id).ID
		},
		"wait": func(a agent) task.ID { return a.readsItself("wait") },
		"logs": func(a agent) task.ID { return a.readsItself("logs") },
	} {
		cases[name] = func(a agent) {
			a.onWake(`echo "$MINE" > seen`, "deadline: 3s")
			a.Home = a.With("MINE=the caller's")
			id := give(a)
			before := a.wakes()
			a.onWake(`echo "$MINE" > seen; `+acknowledge, "deadline: 3s")
			a.die()
			a.toldOfDeath(id, "It is tried again after 3s")
			again := a.wake(len(before) + 1)
			assert.Contains(a.T, again.Text, repeat)
			for _, first := range before {
				assert.NotContains(a.T, first.Text, repeat)
				assert.NotEqual(a.T, first.ID, again.ID, "a receiver would drop it")
			}
			assert.True(a.T, a.Done(id).SessionHas)
			assert.Equal(a.T, "the caller's\n", a.Read("seen"))
		}
	}
	share(t, cases)
}

func (a agent) die() { a.hook("StopFailure", "error", "rate_limit") }

// toolBatch ends two tool calls that the model asked for together.
func (a agent) toolBatch() {
	a.afterTool()
	a.afterTool()
	a.hook("PostToolBatch")
}

func (a agent) readsItself(command string) task.ID {
	id := a.waitingWake()
	a.Must(command, string(id))
	a.toolBatch()
	return a.Done(id).ID
}

func (a agent) toldOfDeath(id task.ID, next string) {
	a.T.Helper()
	rig.Eventually(a.T, "the notice of the dead turn", func() bool {
		for _, notice := range a.Notices(id) {
			if notice.Task.Wake != nil && notice.Task.Wake.Detail == "its turn failed (rate_limit). "+next {
				return true
			}
		}
		return false
	})
}

func answeredStaysAnswered(a agent) {
	inEarlierTurn := a.readsItself("show")
	a.stop()
	rig.Eventually(a.T, "the saved environment is deleted", func() bool { return !a.Client().Home.Task(inEarlierTurn).Has(home.CallerFile) })
	inThisTurn := a.readsItself("show")
	last := a.readsItself("show")
	a.die()
	a.Notice(last, task.NoticeWakeFailed)
	assert.Equal(a.T, []task.ID{last}, a.inbox())
	for _, id := range []task.ID{inEarlierTurn, inThisTurn} {
		assert.True(a.T, a.Done(id).SessionHas)
		assert.Equal(a.T, []task.NoticeKind{task.NoticeResult}, a.kinds(id))
	}
}

func diesWithNoWake(a agent) {
	id := a.Done(a.shell("true", "--no-wake")).ID
	require.Contains(a.T, a.offer(), id)
	a.die()
	a.toldOfDeath(id, "No wake follows, and the result is back in the inbox")
	assert.False(a.T, a.Done(id).SessionHas)
	assert.Contains(a.T, a.offer(), repeat)
	assert.Empty(a.T, a.wakes())
}

func diesTwice(a agent) {
	id := a.readsItself("show")
	a.onWake("", "deadline: 3s")
	a.die()
	a.prompt(a.wake(1).Text)
	a.die()
	a.prompt(a.wake(2).Text)
	a.stop()
	assert.Equal(a.T, 2, a.Done(id).DeadTurns)
	assert.Equal(a.T, []task.NoticeKind{task.NoticeResult, task.NoticeWakeFailed}, a.kinds(id))
}

func TestADeadTurnStartsAWorker(t *testing.T) {
	t.Parallel()
	a := newAgent(t, rig.New(t))
	id := a.readsItself("show")
	a.Must("daemon", "stop")
	a.die()
	a.toldOfDeath(id, "It is tried again after 5m")
}

func TestLogsOfAJobThatHasEndedCountAsReading(t *testing.T) {
	t.Parallel()
	a := newAgent(t, rig.New(t))
	a.Repo(map[string]string{"a.c": "one"})
	a.prompt("run it")
	latch := a.Latch()
	id := a.shell("echo early; " + latch.Wait() + "; echo late; exit 3")
	latch.Reached()
	assert.Equal(t, rig.Result{Stdout: "early\n"}, a.Must("logs", string(id)))
	a.Write("a.c", "two")
	latch.Open()
	a.reaches(id, task.WakePending)
	require.Equal(t, []task.ID{id}, a.inbox())

	read := a.Must("logs", string(id))
	assert.Equal(t, "early\nlate\n", read.Stdout)
	assert.Regexp(t, `(?s)^failed \(exit 3\).*\[advisory\].*a\.c`, read.Stderr)
	followed := a.shell("sleep 0.3")
	assert.Contains(t, a.Must("logs", "-f", string(followed)).Stderr, "succeeded (exit 0)")
	a.stop()
	for _, id := range []task.ID{id, followed} {
		assert.Equal(t, task.WakeSkipped, a.Done(id).Wake.State)
	}
	assert.Empty(t, a.wakes())
	assert.Empty(t, a.inbox())
}
