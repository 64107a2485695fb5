package wake

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestNothingIsLostLateOrRepeated(t *testing.T) {
	share(t, map[string]func(agent){
		"three jobs end one after another":          threeJobs,
		"no turn follows a wake":                    noTurnFollows,
		"the agent is unreachable for a while":      unreachable,
		"the agent outlasts the wake's time-out":    outlastsTimeout,
		"fifty jobs end while the agent is busy":    fiftyJobs,
		"the agent dispatches on every wake":        wakeLoop,
		"the wake command is missing":               missingCommand,
		"a wake that seemed to fail had arrived":    failedButArrived,
		"a redelivery wakes again":                  redelivery,
		"a cancel ends a wake that waits":           cancelledWake,
		"a wait that times out cancels no wake":     waitCutShort,
		"a person's show does not cancel the wake":  personsShow,
		"the session's own show cancels the wake":   sessionsShow,
		"a result is offered once at a next prompt": offeredOnce,
	})
}

func threeJobs(a agent) {
	a.onWake(acknowledge)
	var ids []task.ID
	var latches []rig.Latch
	for range 3 {
		id, latch := a.held()
		ids, latches = append(ids, id), append(latches, latch)
	}
	for i, latch := range latches {
		latch.Open()
		a.Notice(ids[i], task.NoticeResult)
	}
	for _, id := range ids {
		assert.Equal(a.T, task.WakeAcknowledged, a.Done(id).Wake.State)
		assert.Equal(a.T, []task.NoticeKind{task.NoticeResult}, a.kinds(id))
	}
	assert.ElementsMatch(a.T, ids, a.woken())
	assert.Empty(a.T, a.prompt("anything new?"))
}

func noTurnFollows(a agent) {
	a.onWake("", "deadline: 200ms")
	id := a.shell("echo the answer is 42")
	notice := a.Notice(id, task.NoticeWakeFailed)
	assert.Contains(a.T, notice.Text, "not acknowledged")
	assert.Equal(a.T, "the answer is 42", notice.Task.Tail)
	assert.Equal(a.T, task.WakeSent, a.Done(id).Wake.State)
	assert.Equal(a.T, []task.ID{id}, a.inbox())
	assert.Contains(a.T, a.offer(), "show "+string(id))
	a.reaches(id, task.WakeAcknowledged)
	assert.Len(a.T, a.wakes(), 1)
}

func unreachable(a agent) {
	a.onWake("test -e recovered && " + acknowledge)
	id := a.shell("echo the answer is 42")
	assert.Contains(a.T, a.Notice(id, task.NoticeResult).Text, "the answer is 42")
	first, second := a.wake(1), a.wake(2)
	assert.Equal(a.T, first.ID, second.ID)
	a.reaches(id, task.WakePending)
	a.Write("recovered", "")
	assert.Equal(a.T, task.WakeAcknowledged, a.Done(id).Wake.State)
	assert.Equal(a.T, []task.NoticeKind{task.NoticeResult}, a.kinds(id))
}

func outlastsTimeout(a agent) {
	turn := a.Latch()
	a.onWake("mkdir running || touch overlap\n"+turn.Wait()+"\nrmdir running\n"+acknowledge, "timeout: 100ms")
	first := a.shell("true")
	turn.Reached()
	a.reaches(first, task.WakeSent)
	second := a.shell("true")
	a.Notice(second, task.NoticeResult)
	assert.Equal(a.T, []task.ID{first}, a.woken())
	turn.Open()
	a.reaches(first, task.WakeAcknowledged)
	a.reaches(second, task.WakeAcknowledged)
	assert.Equal(a.T, []task.ID{first, second}, a.woken())
	assert.False(a.T, a.Exists("overlap"))
}

func fiftyJobs(a agent) {
	const jobs, failEvery = 50, 10
	a.onWake(acknowledge)
	a.prompt("start them all")
	var ids []task.ID
	for i := range jobs {
		ids = append(ids, a.shell(fmt.Sprintf("test %d != 9", i%failEvery), "--notify", task.Inbox))
	}
	for _, id := range ids {
		a.reaches(id, task.WakePending)
	}
	require.Empty(a.T, a.wakes())
	a.stop()
	for _, id := range ids {
		a.reaches(id, task.WakeAcknowledged)
	}
	require.Len(a.T, a.wakes(), 1)
	digest := a.wake(1)
	assert.ElementsMatch(a.T, ids, idsOf(digest.Tasks))
	assert.True(a.T, slices.IsSortedFunc(digest.Tasks, task.FailuresFirst))
	assert.Less(a.T, strings.LastIndex(digest.Text, "failed"), strings.Index(digest.Text, "succeeded"))
	for _, id := range ids {
		assert.Contains(a.T, digest.Text, "show "+string(id))
	}
}

func wakeLoop(a agent) {
	a.onWake("starter run -- true >/dev/null && "+acknowledge, "budget: 3")
	a.shell("true")
	var tasks []task.Task
	rig.Eventually(a.T, "the loop to end", func() bool {
		tasks = rig.JSON[[]task.Task](a.Home, "list", "--session", string(a.session))
		return !slices.ContainsFunc(tasks, func(t task.Task) bool { return t.State != task.Done })
	})
	require.Len(a.T, tasks, 4)
	assert.Contains(a.T, a.Notice(tasks[0].ID, task.NoticeWakeFailed).Text, "wake.budget")

	later := a.Done(a.shell("true"))
	assert.Equal(a.T, task.WakeSkipped, later.Wake.State)
	assert.Equal(a.T, []task.NoticeKind{task.NoticeResult}, a.kinds(later.ID), "the human is told once")
	assert.Len(a.T, a.wakes(), 3)
	assert.Contains(a.T, a.offer(), later.ID)
}

func missingCommand(a agent) {
	a.Configure("wake:\n  command: [/no/such/agent]")
	id := a.shell("echo the answer is 42")
	assert.Contains(a.T, a.Notice(id, task.NoticeWakeFailed).Text, "/no/such/agent")
	assert.Equal(a.T, task.WakeFailed, a.Done(id).Wake.State)
	assert.Contains(a.T, a.offer(), id)
}

func failedButArrived(a agent) {
	a.onWake("exit 1")
	id := a.shell("true")
	first := a.wake(1)
	assert.Equal(a.T, first.Text, a.wake(2).Text)
	assert.Empty(a.T, a.prompt(first.Text))
	assert.Equal(a.T, task.WakeAcknowledged, a.Done(id).Wake.State)
}

func redelivery(a agent) {
	a.onWake("", "deadline: 1ms")
	id := a.shell("true")
	a.Done(id)
	a.onWake(acknowledge)
	a.person().Must("redeliver", string(id))
	a.reaches(id, task.WakeAcknowledged)
	assert.NotEqual(a.T, a.wake(1).ID, a.wake(2).ID)
}

// waitingWake returns a task whose wake is held back by a turn under way.
func (a agent) waitingWake() task.ID {
	a.onWake(acknowledge)
	a.prompt("work on it")
	return a.reaches(a.shell("echo the answer is 42"), task.WakePending).ID
}

// onlyLaterIsWoken ends the turn, and proves that the line is empty by sending another wake down it.
func (a agent) onlyLaterIsWoken() {
	a.T.Helper()
	a.stop()
	later := a.Done(a.shell("true"))
	assert.Equal(a.T, []task.ID{later.ID}, a.woken())
}

func cancelledWake(a agent) {
	id := a.waitingWake()
	a.person().Must("cancel", string(id))
	a.onlyLaterIsWoken()
	assert.Equal(a.T, task.WakeSkipped, a.Done(id).Wake.State)
}

func waitCutShort(a agent) {
	id, latch := a.held()
	assert.Equal(a.T, 75, a.Starter("wait", "--timeout", "50ms", string(id)).Code)
	latch.Open()
	assert.Equal(a.T, []task.ID{id}, idsOf(a.wake(1).Tasks))
}

func personsShow(a agent) {
	id := a.waitingWake()
	a.person().Must("show", string(id))
	a.With("ROUSE_SESSION=another").Must("show", string(id))
	assert.Empty(a.T, a.inbox())
	a.stop()
	assert.Equal(a.T, []task.ID{id}, idsOf(a.wake(1).Tasks))
}

func sessionsShow(a agent) {
	id := a.waitingWake()
	assert.Contains(a.T, a.Must("show", string(id)).Stdout, "the answer is 42")
	assert.Contains(a.T, []task.WakeState{task.WakeSkipped, task.WakeAcknowledged}, a.Done(id).Wake.State)
	a.onlyLaterIsWoken()
}

func offeredOnce(a agent) {
	id := a.Done(a.shell("echo the answer is 42", "--no-wake")).ID
	assert.Empty(a.T, a.hook("UserPromptSubmit", "prompt", "<task-notification>not the human"))

	a.T.Log("an offer that the hook could not pass on is not spent")
	command := a.Program("/bin/sh", "-c", "exec starter hook 1</dev/null")
	command.Stdin = strings.NewReader(a.event("UserPromptSubmit", "prompt", "hello"))
	assert.Zero(a.T, a.Finish(command).Code)

	offer := a.offer()
	assert.Contains(a.T, offer, id)
	assert.NotContains(a.T, offer, "the answer is 42")
	assert.Empty(a.T, a.prompt("and now?"))
	assert.Empty(a.T, a.wakes())
}
