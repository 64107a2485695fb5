package agents

import (
	"bufio"
	"encoding/json"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

const tasksExtension = "io.modelcontextprotocol/tasks"

// rawClient speaks JSON-RPC to `starter mcp`, since the SDK's client knows no tasks.
type rawClient struct {
	*rig.Home
	in         io.WriteCloser
	out        *json.Decoder
	extensions args
	calls      int
}

type rawReply struct {
	Error *struct {
		Code    int
		Message string
	}
	Result struct {
		ResultType, Status, StatusMessage string
		TaskID                            task.ID
		CreatedAt, LastUpdatedAt          time.Time
		TTLMs                             json.RawMessage
		PollIntervalMs                    int
		Content                           []struct{ Text string }
		Result                            struct{ Content []struct{ Text string } }
		Capabilities                      struct{ Extensions args }
	}
}

func connectRaw(h *rig.Home) *rawClient {
	server := h.Command("mcp")
	in, err := server.StdinPipe()
	require.NoError(h.T, err)
	out, err := server.StdoutPipe()
	require.NoError(h.T, err)
	require.NoError(h.T, server.Start())
	h.T.Cleanup(func() { _, _ = in.Close(), server.Wait() })
	return &rawClient{Home: h, in: in, out: json.NewDecoder(bufio.NewReader(out)), extensions: args{tasksExtension: args{}}}
}

func (c *rawClient) send(method string, params args) {
	c.calls++
	params["_meta"] = args{
		"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
		"io.modelcontextprotocol/clientInfo":         args{"name": "test", "version": "1"},
		"io.modelcontextprotocol/clientCapabilities": args{"extensions": c.extensions},
	}
	require.NoError(c.T, json.NewEncoder(c.in).Encode(args{"jsonrpc": "2.0", "id": c.calls, "method": method, "params": params}))
}

func (c *rawClient) receive() (reply rawReply) {
	require.NoError(c.T, c.out.Decode(&reply))
	return reply
}

func (c *rawClient) call(method string, params args) rawReply {
	c.send(method, params)
	return c.receive()
}

func (c *rawClient) run(line string, more args) rawReply {
	more["argv"], more["shell"], more["dir"] = []string{line}, true, c.Work
	reply := c.call("tools/call", args{"name": "run", "arguments": more})
	require.Nil(c.T, reply.Error)
	return reply
}

// result polls until the task has completed.
func (c *rawClient) result(id task.ID) (text string) {
	rig.Eventually(c.T, "the task completes", func() bool {
		reply := c.call("tasks/get", args{"taskId": id})
		require.Nil(c.T, reply.Error)
		require.Equal(c.T, "complete", reply.Result.ResultType)
		if reply.Result.Status == "completed" {
			text = reply.Result.Result.Content[0].Text
		}
		return text != ""
	})
	return text
}

// wakeable returns a session whose wakes are added to the file "wakes".
func wakeable(h *rig.Home) *rig.Home {
	config := h.Write("config.yaml", "wake: {command: "+rig.Sh("cat >> '"+h.Work+"/wakes'")+"}")
	return h.With("ROUSE_CONFIG="+config, "ROUSE_SESSION="+string(task.NewID()))
}

func TestMCPTasks(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	for name, test := range map[string]func(*rig.Home){
		"the result is the only delivery":      resultByPolling,
		"a new server has the result":          resultAfterReconnecting,
		"the wake takes over from polling":     wakeAfterPollingStops,
		"a stall still wakes a polling client": stallWhilePolling,
		"cancel stops the job":                 cancelByHandle,
		"only some calls get a handle":         whoGetsAHandle,
		"a cancelled wait is a cancellation":   cancelledWait,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(h.For(t))
		})
	}
}

func resultByPolling(h *rig.Home) {
	h.Repo(map[string]string{"a.c": "one", ".gitignore": "wakes\nconfig.yaml"})
	c, latch := connectRaw(wakeable(h)), h.Latch()
	assert.Contains(h.T, c.call("server/discover", args{}).Result.Capabilities.Extensions, tasksExtension)
	created := c.run(latch.Wait()+"; echo 3 failed; exit 4", args{}).Result
	require.Equal(h.T, []string{"task", "working", "null"}, []string{created.ResultType, created.Status, string(created.TTLMs)})
	assert.Positive(h.T, created.PollIntervalMs)
	assert.False(h.T, created.CreatedAt.IsZero() || created.LastUpdatedAt.IsZero())
	assert.Equal(h.T, "working", c.call("tasks/get", args{"taskId": created.TaskID}).Result.Status)
	h.Write("a.c", "two")
	latch.Open()
	text := c.result(created.TaskID)
	for _, part := range []string{"failed (exit 4)", "[advisory]", "a.c", task.Fence("output", "3 failed")} {
		assert.Contains(h.T, text, part)
	}
	assert.NotContains(h.T, text, "already been told")
	done := h.Done(created.TaskID)
	assert.True(h.T, done.Delivery.Wake)
	assert.Equal(h.T, task.WakeSkipped, done.Wake.State)
	assert.False(h.T, h.Exists("wakes"))
}

func resultAfterReconnecting(h *rig.Home) {
	first, latch := connectRaw(h.With("ROUSE_SESSION=no-route")), h.Latch()
	id := first.run(latch.Wait()+"; echo later", args{"wake": true}).Result.TaskID
	require.NoError(h.T, first.in.Close())
	latch.Open()
	h.Done(id)
	assert.Contains(h.T, connectRaw(h).result(id), task.Fence("output", "later"))
	assert.True(h.T, h.Done(id).SessionHas)
}

func wakeAfterPollingStops(h *rig.Home) {
	c := connectRaw(wakeable(h))
	id := c.run("echo unpolled", args{}).Result.TaskID
	rig.Eventually(h.T, "the wake", func() bool { return h.Exists("wakes") })
	c.Must("show", string(id))
	assert.Contains(h.T, h.Read("wakes"), id)
	assert.Contains(h.T, c.result(id), "already been told")
}

func stallWhilePolling(h *rig.Home) {
	c := connectRaw(wakeable(h))
	id := c.run("exec sleep 600", args{"stall": "300ms"}).Result.TaskID
	rig.Eventually(h.T, "the wake", func() bool {
		require.Equal(h.T, "working", c.call("tasks/get", args{"taskId": id}).Result.Status)
		return h.Exists("wakes")
	})
	h.Must("cancel", string(id))
}

func cancelByHandle(h *rig.Home) {
	c, latch := connectRaw(h), h.Latch()
	id := c.run(latch.Wait(), args{}).Result.TaskID
	latch.Reached()
	assert.Equal(h.T, "complete", c.call("tasks/update", args{"taskId": id, "inputResponses": args{"unasked": args{}}}).Result.ResultType)
	assert.Equal(h.T, "complete", c.call("tasks/cancel", args{"taskId": id}).Result.ResultType)
	assert.Equal(h.T, task.Cancelled, h.Done(id).Outcome.Kind)
	assert.Equal(h.T, "cancelled", c.call("tasks/get", args{"taskId": id}).Result.Status)
}

func whoGetsAHandle(h *rig.Home) {
	c := connectRaw(h)
	for _, more := range []args{{"no_wake": true}, {"wake_on": "ready"}} {
		assert.Contains(h.T, c.run("true", more).Result.Content[0].Text, "Started task")
	}
	assert.Contains(h.T, c.run("true", args{"timeout": "soon"}).Result.Content[0].Text, "not a duration")

	handle, other := c.run("true", args{}).Result.TaskID, h.Run("--", "true")
	for _, method := range []string{"tasks/get", "tasks/cancel"} {
		for _, id := range []task.ID{"", "no-such", "../" + handle, handle[:6], other} {
			assert.Equal(h.T, -32602, c.call(method, args{"taskId": id}).Error.Code, "%s %q", method, id)
		}
	}
	c.extensions = args{}
	assert.Contains(h.T, c.run("true", args{}).Result.Content[0].Text, "Started task")
	for _, method := range []string{"tasks/get", "tasks/cancel", "tasks/update"} {
		assert.Equal(h.T, -32021, c.call(method, args{"taskId": handle}).Error.Code)
	}
}

func cancelledWait(h *rig.Home) {
	c, latch := connectRaw(h), h.Latch()
	id := h.Run("--shell", "--", latch.Wait())
	c.send("tools/call", args{"name": "wait", "arguments": args{"id": id}})
	latch.Reached()
	require.NoError(h.T, json.NewEncoder(c.in).Encode(args{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": args{"requestId": c.calls}}))
	assert.Contains(h.T, c.receive().Result.Content[0].Text, "the call was cancelled")
	latch.Open()
	assert.Equal(h.T, task.Succeeded, h.Done(id).Outcome.Kind)
}

func TestPollingLeavesAStoppedWorkerAlone(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	c, latch := connectRaw(h), h.Latch()
	id := c.run(latch.Wait()+"; echo survived", args{}).Result.TaskID
	latch.Reached()
	h.Must("daemon", "stop")
	assert.Equal(t, "working", c.call("tasks/get", args{"taskId": id}).Result.Status)
	_, err := api.Status.Call(t.Context(), h.Client().IfRunning(), api.None{})
	require.ErrorIs(t, err, client.ErrNotRunning)
	latch.Open()
	assert.Contains(t, c.result(id), task.Fence("output", "survived"))
}
