package agents

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// wakesSoon configures a wake.command whose wakes are added to the file "wakes".
func wakesSoon(h *rig.Home) {
	h.Configure("wake: {deadline: 2s, command: " + rig.Sh("cat >> '"+h.Path("wakes")+"'; echo acknowledged") + "}")
}

// diesAndIsWoken ends a turn on a usage limit, and checks that the person and then the session hear of the task.
func diesAndIsWoken(j *ownJob, id task.ID) {
	j.hook("StopFailure", args{"error": "rate_limit"})
	assert.Contains(j.T, j.Notice(id, task.NoticeWakeFailed).Text, "its turn failed (rate_limit). It is tried again after 2s")
	assert.Equal(j.T, task.WakeAcknowledged, j.Done(id).Wake.State)
	assert.Regexp(j.T, "Task "+string(id)+" .*This is a repeat", j.Read(j.Path("wakes")))
	assert.True(j.T, j.Done(id).Unread)
}

func TestAFollowedJobSurvivesATurnThatDies(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	wakesSoon(h)
	j := newOwnJob(h, "exit 1")
	id := j.start()
	j.latch.Open()
	h.Done(id)
	j.notification()
	diesAndIsWoken(j, id)
}

func TestAnMCPTaskSurvivesATurnThatDies(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	wakesSoon(h)
	j := newOwnJob(h, "")
	c := connectRaw(h.With("ROUSE_SESSION=" + string(j.session)))
	j.hook("UserPromptSubmit", args{"prompt": "use the tool"})
	id := c.run("exit 1", args{}).Result.TaskID
	c.result(id)
	h.Done(id)
	t.Log("the turn that polled ends well, and the result begins the next one")
	j.hook("Stop", args{})
	j.hook("UserPromptSubmit", args{"prompt": "<task-notification>"})
	diesAndIsWoken(j, id)
}

func TestTheLogsToolCountsAsReading(t *testing.T) {
	t.Parallel()
	h := rig.New(t).With("ROUSE_SESSION=mine")
	id := h.Done(h.Run("--shell", "--", "echo broken; exit 3")).ID
	text := connectRaw(h).call("tools/call", args{"name": "logs", "arguments": args{"id": id}}).Result.Content[0].Text
	assert.Contains(t, text, "failed (exit 3)")
	assert.Contains(t, text, task.Fence("output", "broken"))
	assert.True(t, h.Done(id).SessionHas)
}

func TestAnOlderProtocolGetsNoHandle(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	c := connectRaw(h)
	call := func(id int, method string, params args) rawReply {
		require.NoError(t, json.NewEncoder(c.in).Encode(args{"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
		return c.receive()
	}
	require.Nil(t, call(1, "initialize", args{
		"protocolVersion": "2025-11-25", "capabilities": args{"extensions": c.extensions}, "clientInfo": args{"name": "test", "version": "1"},
	}).Error)
	require.NoError(t, json.NewEncoder(c.in).Encode(args{"jsonrpc": "2.0", "method": "notifications/initialized"}))
	started := call(2, "tools/call", args{"name": "run", "arguments": args{"argv": []string{"true"}, "dir": h.Work}}).Result
	assert.Empty(t, started.TaskID)
	require.Len(t, started.Content, 1)
	assert.Contains(t, started.Content[0].Text, "Started task")
}

func TestThePersonIsToldOnceOfJobsThatCannotBeFollowed(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	doctor := func() string { return h.With("PATH=/usr/bin:/bin").Starter("doctor", "claude").Stdout }
	for _, asked := range []bool{true, false} {
		j := newOwnJob(h, "true")
		event := j.toolCall(asked)
		event["tool_response"] = args{"backgroundTaskId": "b1", "outputPath": j.output}
		assert.Empty(t, j.hook("PostToolUse", event))
	}
	tasks := rig.JSON[[]task.Task](h, "list")
	require.Len(t, tasks, 1)
	headline, _, _ := strings.Cut(h.Notice(tasks[0].ID, task.NoticeResult).Text, "\n")
	assert.Contains(t, headline, "following Claude Code's background jobs")
	assert.Contains(t, h.Done(tasks[0].ID).Tail, "backgroundOutputPath")
	assert.Contains(t, doctor(), "cannot follow its jobs")

	j := newOwnJob(h, "true")
	j.start()
	j.latch.Open()
	assert.NotContains(t, doctor(), "cannot follow its jobs")
}
