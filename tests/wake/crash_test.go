package wake

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// One kill finds a wake at each of its stages.
func TestAWorkerKilledAroundWakes(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	waited, waiting, working, sent := newAgent(t, h), newAgent(t, h), newAgent(t, h), newAgent(t, h)

	waited.onWake(acknowledge)
	waited.Must("run", "--wait", "--", "true")
	held, latch := waited.held()
	waited.prompt("wait for it")
	latch.Open()
	assert.Contains(t, waited.Must("wait", string(held)).Stdout, "the answer is 42")

	waitingID := waiting.waitingWake()

	turn := working.Latch()
	working.onWake(turn.Wait(), "timeout: 10m")
	workingID := working.shell("true")
	turn.Reached()

	sentID := sent.reaches(sent.shell("true"), task.WakeSent).ID

	h.KillWorker()
	h.Must("daemon", "start")

	waiting.stop()
	assert.Equal(t, task.WakeAcknowledged, waiting.Done(waitingID).Wake.State)
	assert.Equal(t, []task.ID{waitingID}, waiting.woken())

	working.reaches(workingID, task.WakeSent)
	assert.Equal(t, []task.ID{workingID}, working.woken(), "a second agent started beside the first")
	working.Must("show", string(workingID))
	assert.Equal(t, task.WakeAcknowledged, working.Done(workingID).Wake.State)

	sent.prompt(sent.wake(1).Text)
	assert.Equal(t, task.WakeAcknowledged, sent.Done(sentID).Wake.State)
	assert.Len(t, sent.wakes(), 1)

	waited.Done(held)
	waited.onlyLaterIsWoken()
}

func TestHooksWhileTheWorkerIsDown(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	woken, cleared, away := newAgent(t, h), newAgent(t, h), newAgent(t, h)
	wokenID := woken.reaches(woken.shell("true"), task.WakeSent).ID
	clearedID, latch := cleared.held()
	latch.Reached()
	awayID := away.Done(away.shell("true", "--no-wake")).ID
	h.Must("daemon", "stop")

	woken.prompt(woken.wake(1).Text)
	woken.stop()
	cleared.hook("SessionEnd", "reason", "clear")
	require.Zero(t, h.WorkerPID())

	t.Log("a human's prompt starts the worker, for a later one to find")
	assert.Contains(t, away.offer(), awayID)
	assert.Equal(t, task.WakeAcknowledged, woken.Done(wokenID).Wake.State)
	latch.Open()
	assert.Equal(t, envelope.Advisory, cleared.Done(clearedID).Verdict.Class)
	assert.Empty(t, cleared.wakes())
}
