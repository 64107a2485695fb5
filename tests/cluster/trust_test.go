//go:build outside

package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
)

func quoted(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func TestTasksFromTemporal(t *testing.T) {
	t.Parallel()
	c := devServer(t)
	h := c.home(t, "ROUSE_TASK_QUEUE=home")
	configure := func(fleet string) { h.Configure("fleet:\n  queues: [pool]\n" + fleet) }
	configure("")
	serve(t, h)
	connection := inproc.Dial(t, c.options())
	var calls atomic.Int32
	application := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer application.Close()
	marker := filepath.Join(h.Work, "marker")
	touch := fmt.Sprintf(`"argv": ["touch", %q]`, marker)
	refuses := func(queue, fields, why string) {
		t.Helper()
		ended := submit(t, connection, queue, "", "{"+fields+"}")
		require.Equal(t, task.NotStarted, ended.Outcome.Kind, fields)
		require.Contains(t, h.Notice(ended.ID, task.NoticeResult).Text, why)
		require.NoFileExists(t, marker)
		require.Zero(t, calls.Load())
	}

	t.Log("By default nothing runs.")
	for _, queue := range []string{"home", "pool"} {
		refuses(queue, touch, "fleet.allow")
		refuses(queue, touch+`, "on": "pool"`, "fleet.allow")
		refuses(queue, touch+`, "id": "record-`+queue+`", "created_at": "2026-01-01T00:00:00Z"`, "fleet.allow")
	}
	sent := h.Outcome("--on", "pool", "--", "touch", marker)
	require.Contains(t, sent.Text, "fleet.allow")

	t.Log("A list allows those programs, and no way round it.")
	configure("  allow: [echo]\n  addresses: [" + application.URL + "/apply]")
	const echo = `"argv": ["echo", "hello"]`
	refuses("home", touch, "fleet.allow")
	refuses("home", echo+`, "shell": true`, "a shell line")
	refuses("home", echo+`, "contract": {"probe": [`+quoted("touch "+marker)+`]}`, "a shell line")
	refuses("home", echo+`, "delivery": {"apply": `+quoted("touch "+marker)+`}`, "a shell line")
	refuses("home", echo+`, "tail_file": `+quoted(h.Config), "read files")
	refuses("home", echo+`, "session": "s", "delivery": {"wake": true}`, "wake an agent")
	refuses("home", echo+`, "delivery": {"apply": "`+application.URL+`/other"}`, "fleet.addresses")
	refuses("home", echo+`, "on": "pool", "delivery": {"apply": "`+application.URL+`/other"}`, "fleet.addresses")
	require.Equal(t, "hello", submit(t, connection, "pool", "", "{"+echo+"}").Tail)
	applied := submit(t, connection, "home", "", "{"+echo+`, "contract": {"max_age": "1h"}, "delivery": {"apply": "`+application.URL+`/apply/7"}}`)
	require.Equal(t, task.ApplyApplied, applied.Apply.State, applied.Account())
	require.EqualValues(t, 1, calls.Swap(0))
	require.Contains(t, h.Must("list").Stdout, string(applied.ID)[:8], "a task on the home's own queue is the home's")

	t.Log("An ID that is used again never gets the first job's result.")
	own := h.Outcome("--", "echo", "hello").Task.ID
	for _, queue := range []string{"home", "pool"} {
		input := `{"id": "twice-` + queue + `", ` + echo + "}"
		require.Equal(t, task.Succeeded, submit(t, connection, queue, "twice", input).Outcome.Kind)
		repeats := []string{input}
		if queue == "home" {
			// A store knows the same request for a repeat, so these are other requests.
			repeats = []string{`{"id": "twice-home", "argv": ["echo", "other"]}`, `{"id": "` + string(own) + `", ` + echo + "}"}
		}
		for _, again := range repeats {
			second := submit(t, connection, queue, "twice", again)
			require.Equal(t, task.NotStarted, second.Outcome.Kind, again)
			require.Regexp(t, "has (this|the) ID", second.Outcome.Detail)
		}
	}

	t.Log("One call recovers a terminated command: it is stopped, and its tail is sent.")
	configure("  allow: ['*']")
	ctx, latch := inproc.Context(t), h.Latch()
	tasks := rouse.NewClient(connection, rouse.ClientOptions{TaskQueue: "pool"})
	running, err := tasks.Dispatch(ctx, task.Spec{Argv: []string{"echo so far; " + latch.Wait()}, Shell: true})
	require.NoError(t, err)
	latch.Reached()
	require.NoError(t, connection.TerminateWorkflow(ctx, rouse.WorkflowID(running.ID), "", "test"))
	recovered, err := tasks.Recover(ctx, running.ID)
	require.NoError(t, err)
	require.True(t, recovered)
	done, err := tasks.Wait(ctx, running.ID)
	require.NoError(t, err)
	notice := h.Notice(running.ID, done.Notices[0].Kind)
	require.Contains(t, notice.Text, task.ByTerminate)
	require.Equal(t, task.Cancelled, notice.Task.Outcome.Kind)
	require.Equal(t, "so far", notice.Task.Tail)
}
