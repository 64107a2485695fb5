package service

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/tests/testapp"
)

func TestOwnersTakeTurns(t *testing.T) {
	p := newProduct(t, "limits: {jobs: 2, jobs_per_owner: 2, open_per_owner: 6}")
	p.app.On(api.CallJob, answersStatus(http.StatusAccepted))
	for i := range 6 {
		p.run(task.ID(fmt.Sprint("a", i)), "")
	}
	require.Equal(t, http.StatusTooManyRequests, p.status("run", `{"spec": {"owner": "ada", "call": {"job": "tidy"}}}`))
	require.True(t, p.run("a0", "").Existing, "a repeat is no further task")
	call[api.Dispatched](p.server, "run", `{"spec": {"id": "b", "owner": "bob", "call": {"job": "tidy"}}}`)
	rig.Eventually(t, "bob's job to be in line", func() bool {
		return strings.Contains(p.History("b"), "MARKER_RECORDED") || strings.Contains(p.History("b"), "MarkerRecorded")
	})
	first := testapp.As[api.AppJob](p.app.Await(api.CallJob, "", 2))
	require.Equal(t, 5, call[api.Counted](p.server, "count", `{"all_owners": true, "state": "queued"}`).Count)

	p.report(first, `"result": 1`)
	require.EqualValues(t, "b", p.app.Await(api.CallJob, "", 3).Task)
	queued := call[[]task.Task](p.server, "list", `{"owner": "ada", "state": "queued"}`)[0]
	require.Equal(t, task.Cancelled, p.steer("cancel", queued.ID).Outcome.Kind)
	require.Len(t, p.app.Calls(api.CallJob, ""), 3)

	p.Configure(fmt.Sprintf("api: {tokens: [%s]}\n%s", token, p.app.Config()))
	p.app.Await(api.CallJob, "", 6)
	require.Empty(t, p.app.Calls(api.CallJob, queued.ID))
}

func TestAnOwnersEvents(t *testing.T) {
	p := newProduct(t, "")
	p.app.On(api.CallJob, answersStatus(http.StatusAccepted))
	adas, bobs := rig.Events(t, p.url+"/v1/events?owner=ada", token), rig.Events(t, p.url+"/v1/events?owner=bob", token)
	// shows reads only on an event, as a page does.
	shows := func(what string, holds func(task.Task) bool) {
		t.Helper()
		for {
			select {
			case <-adas:
			case <-time.After(rig.Patience):
				t.Fatalf("no event showed that it is %s", what)
			}
			if holds(call[[]task.Task](p.server, "list", `{"owner": "ada"}`)[0]) {
				return
			}
		}
	}
	p.run("a", "")
	shows("started", func(t task.Task) bool { return t.Progress != nil })
	p.report(p.attempt("a", 1), `"progress": 50`)
	shows("half done", func(t task.Task) bool { return string(t.Progress.Value) == "50" })
	p.report(p.attempt("a", 1), `"result": 1`)
	shows("unread", func(t task.Task) bool { return t.Unread && t.State == task.Done })
	call[api.None](p.server, "read-owned", `{"owner": "ada"}`)
	shows("read", func(t task.Task) bool { return !t.Unread })
	require.Empty(t, bobs)
	require.Equal(t, http.StatusBadRequest, p.status("events", "{}"))
}

func TestAnOwnerIsForgotten(t *testing.T) {
	p := newProduct(t, "limits: {jobs_per_owner: 1}")
	call[api.Dispatched](p.server, "run", `{"spec": {"id": "bobs", "owner": "bob", "call": {"job": "tidy"}}}`)
	p.run("decided", "", applied, `"seen": {"version": -1}`)
	p.Done("decided")
	p.steer("accept", "decided")
	p.app.On(api.CallNotice, answersStatus(http.StatusServiceUnavailable))
	p.run("undelivered", "")
	p.settled("undelivered")
	p.app.On(api.CallJob, answersStatus(http.StatusAccepted))
	p.run("running", "", `"session": "chat"`)
	attempt := p.attempt("running", 1)
	p.run("queued", "")
	for _, session := range []string{"chat", "unused"} {
		call[api.SessionReply](p.server, "session", fmt.Sprintf(`{"session": %q, "set": {"doc": "diary"}}`, session))
	}

	require.Equal(t, 4, call[api.Counted](p.server, "forget", `{"owner": "ada", "sessions": ["unused"]}`).Count)
	require.Len(t, p.app.Calls(api.CallCancel, "running"), 1)
	require.Equal(t, http.StatusConflict, p.report(attempt, `"result": 1`))
	for _, session := range []string{"chat", "unused"} {
		require.Empty(t, call[api.SessionReply](p.server, "session", fmt.Sprintf(`{"session": %q}`, session)).Keys)
	}
	left := call[[]task.Task](p.server, "list", `{"all_owners": true}`)
	require.Len(t, left, 1)
	require.EqualValues(t, "bobs", left[0].ID)
	require.Zero(t, call[api.Counted](p.server, "forget", `{"owner": "ada"}`).Count)
	require.Equal(t, http.StatusBadRequest, p.status("forget", "{}"))
}

func TestAnOwnersUnreadAndHeldResultsHaveAGreatestAge(t *testing.T) {
	p := newProduct(t, "limits: {inbox_age: 2s}")
	own := p.Outcome("--", "true").Task.ID
	p.run("unread", "")
	p.run("held", "", applied, `"seen": {"version": -1}`)
	p.app.Await(api.CallNotice, "held", 1)
	rig.Eventually(t, "both to expire", func() bool { return call[api.Counted](p.server, "count", `{"owner": "ada"}`).Count == 0 })
	require.True(t, p.Done(own).Unread, "a task with no owner stays until it is read")
}
