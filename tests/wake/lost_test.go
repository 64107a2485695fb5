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
	share(t, map[string]func(*testing.T, agent){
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

func threeJobs(t *testing.T, a agent) {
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
		assert.Equal(t, task.WakeAcknowledged, a.Done(id).Wake.State)
		assert.Equal(t, []task.NoticeKind{task.NoticeResult}, a.kinds(id))
	}
	assert.ElementsMatch(t, ids, a.woken())
	assert.Empty(t, a.prompt("anything new?"))
}

func noTurnFollows(t *testing.T, a agent) {
	a.onWake("", "deadline: 200ms")
	id := a.shell("echo the answer is 42")
	notice := a.Notice(id, task.NoticeWakeFailed)
	assert.Contains(t, notice.Text, "not acknowledged")
	assert.Equal(t, "the answer is 42", notice.Task.Tail)
	assert.Equal(t, task.WakeSent, a.Done(id).Wake.State)
	assert.Equal(t, []task.ID{id}, a.inbox())
	assert.Contains(t, a.offer(), "show "+string(id))
	a.reaches(id, task.WakeAcknowledged)
	assert.Len(t, a.wakes(), 1)
}

func unreachable(t *testing.T, a agent) {
	a.onWake("test -e recovered && " + acknowledge)
	id := a.shell("echo the answer is 42")
	assert.Contains(t, a.Notice(id, task.NoticeResult).Text, "the answer is 42")
	first, second := a.wake(1), a.wake(2)
	assert.Equal(t, first.ID, second.ID)
	a.reaches(id, task.WakePending)
	a.Write("recovered", "")
	assert.Equal(t, task.WakeAcknowledged, a.Done(id).Wake.State)
	assert.Equal(t, []task.NoticeKind{task.NoticeResult}, a.kinds(id))
}

func outlastsTimeout(t *testing.T, a agent) {
	turn := a.Latch()
	a.onWake("mkdir running || touch overlap\n"+turn.Wait()+"\nrmdir running\n"+acknowledge, "timeout: 100ms")
	first := a.shell("true")
	turn.Reached()
	a.reaches(first, task.WakeSent)
	second := a.shell("true")
	a.Notice(second, task.NoticeResult)
	assert.Equal(t, []task.ID{first}, a.woken())
	turn.Open()
	a.reaches(first, task.WakeAcknowledged)
	a.reaches(second, task.WakeAcknowledged)
	assert.Equal(t, []task.ID{first, second}, a.woken())
	assert.False(t, a.Exists("overlap"))
}

func fiftyJobs(t *testing.T, a agent) {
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
	require.Empty(t, a.wakes())
	a.stop()
	for _, id := range ids {
		a.reaches(id, task.WakeAcknowledged)
	}
	require.Len(t, a.wakes(), 1)
	digest := a.wake(1)
	assert.ElementsMatch(t, ids, idsOf(digest.Tasks))
	assert.True(t, slices.IsSortedFunc(digest.Tasks, task.FailuresFirst))
	assert.Less(t, strings.LastIndex(digest.Text, "failed"), strings.Index(digest.Text, "succeeded"))
	for _, id := range ids {
		assert.Contains(t, digest.Text, "show "+string(id))
	}
}

func wakeLoop(t *testing.T, a agent) {
	a.onWake("starter run -- true >/dev/null && "+acknowledge, "budget: 3")
	a.shell("true")
	var tasks []task.Task
	rig.Eventually(t, "the loop to end", func() bool {
		tasks = rig.JSON[[]task.Task](a.Home, "list", "--session", string(a.session))
		return !slices.ContainsFunc(tasks, func(t task.Task) bool { return t.State != task.Done })
	})
	require.Len(t, tasks, 4)
	assert.Contains(t, a.Notice(tasks[0].ID, task.NoticeWakeFailed).Text, "wake.budget")

	later := a.Done(a.shell("true"))
	assert.Equal(t, task.WakeSkipped, later.Wake.State)
	assert.Equal(t, []task.NoticeKind{task.NoticeResult}, a.kinds(later.ID), "the human is told once")
	assert.Len(t, a.wakes(), 3)
	assert.Contains(t, a.offer(), later.ID)
}

func missingCommand(t *testing.T, a agent) {
	a.Configure("wake:\n  command: [/no/such/agent]")
	id := a.shell("echo the answer is 42")
	assert.Contains(t, a.Notice(id, task.NoticeWakeFailed).Text, "/no/such/agent")
	assert.Equal(t, task.WakeFailed, a.Done(id).Wake.State)
	assert.Contains(t, a.offer(), id)
}

func failedButArrived(t *testing.T, a agent) {
	a.onWake("exit 1")
	id := a.shell("true")
	first := a.wake(1)
	assert.Equal(t, first.Text, a.wake(2).Text)
	assert.Empty(t, a.prompt(first.Text))
	assert.Equal(t, task.WakeAcknowledged, a.Done(id).Wake.State)
}

func redelivery(t *testing.T, a agent) {
	a.onWake("", "deadline: 1ms")
	id := a.shell("true")
	a.Done(id)
	a.onWake(acknowledge)
	a.person().Must("redeliver", string(id))
	a.reaches(id, task.WakeAcknowledged)
	assert.NotEqual(t, a.wake(1).ID, a.wake(2).ID)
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

func cancelledWake(t *testing.T, a agent) {
	id := a.waitingWake()
	a.person().Must("cancel", string(id))
	a.onlyLaterIsWoken()
	assert.Equal(t, task.WakeSkipped, a.Done(id).Wake.State)
}

func waitCutShort(t *testing.T, a agent) {
	id, latch := a.held()
	assert.Equal(t, 75, a.Starter("wait", "--timeout", "50ms", string(id)).Code)
	latch.Open()
	assert.Equal(t, []task.ID{id}, idsOf(a.wake(1).Tasks))
}

func personsShow(t *testing.T, a agent) {
	id := a.waitingWake()
	a.person().Must("show", string(id))
	a.With("ROUSE_SESSION=another").Must("show", string(id))
	assert.Empty(t, a.inbox())
	a.stop()
	assert.Equal(t, []task.ID{id}, idsOf(a.wake(1).Tasks))
}

func sessionsShow(t *testing.T, a agent) {
	id := a.waitingWake()
	assert.Contains(t, a.Must("show", string(id)).Stdout, "the answer is 42")
	assert.Contains(t, []task.WakeState{task.WakeSkipped, task.WakeAcknowledged}, a.Done(id).Wake.State)
	a.onlyLaterIsWoken()
}

func offeredOnce(t *testing.T, a agent) {
	id := a.Done(a.shell("echo the answer is 42", "--no-wake")).ID
	assert.Empty(t, a.hook("UserPromptSubmit", "prompt", "<task-notification>not the human"))

	t.Log("an offer that the hook could not pass on is not spent")
	command := a.Program("/bin/sh", "-c", "exec starter hook 1</dev/null")
	command.Stdin = strings.NewReader(a.event("UserPromptSubmit", "prompt", "hello"))
	assert.Zero(t, a.Finish(command).Code)

	offer := a.offer()
	assert.Contains(t, offer, id)
	assert.NotContains(t, offer, "the answer is 42")
	assert.Empty(t, a.prompt("and now?"))
	assert.Empty(t, a.wakes())
}
