package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { inproc.Main(m) }

func call[T any](t *testing.T, api http.Handler, method, path, body string) T {
	t.Helper()
	reply := httptest.NewRecorder()
	api.ServeHTTP(reply, httptest.NewRequestWithContext(inproc.Context(t), method, path, strings.NewReader(body)))
	require.Equal(t, http.StatusOK, reply.Code, "%s %s: %s", method, path, reply.Body)
	var value T
	require.NoError(t, json.Unmarshal(reply.Body.Bytes(), &value))
	return value
}

func TestEditor(t *testing.T) {
	thinking := make(chan chan struct{})
	api, stop, err := start(inproc.Dial(t, inproc.Options), func(context.Context) error {
		done := make(chan struct{})
		thinking <- done
		<-done
		return nil
	})
	require.NoError(t, err)
	defer stop()
	put := func(name, text string) { call[document](t, api, "PUT", "/documents/"+name, text) }
	text := func(name string) string { return call[document](t, api, "GET", "/documents/"+name, "").Text }
	decide := func(held task.Task, how string) task.Task {
		return call[task.Task](t, api, "POST", "/tasks/"+string(held.ID)+"/"+how, "")
	}
	tidy := func(name string, meanwhile func()) task.Task {
		put(name, "the   password: made-up-1234")
		id := call[task.Task](t, api, "POST", "/documents/"+name+"/tidy", "").ID
		done := <-thinking
		meanwhile()
		close(done)
		rig.Eventually(t, "its notice", func() bool {
			for _, notice := range call[[]task.Notice](t, api, "GET", "/notices", "") {
				if notice.Task.ID == id {
					return strings.HasPrefix(notice.Task.Tail, "the password")
				}
			}
			return false
		})
		return call[task.Task](t, api, "GET", "/tasks/"+string(id), "")
	}
	const tidied = "the password: made-up-1234"

	applied := tidy("untouched", func() { put("another", "text") })
	require.Equal(t, task.ApplyApplied, applied.Apply.State)
	require.Equal(t, tidied, text("untouched"), "the document gets the result unmasked")

	held := tidy("edited", func() { put("edited", "typed") })
	require.Equal(t, envelope.Advisory, held.Verdict.Class)
	require.Equal(t, "typed", text("edited"))
	put("edited", "typed more")
	again := decide(held, "accept")
	require.True(t, again.AwaitsDecision(), "an accept covers only what the person was shown")
	require.Equal(t, "typed more", text("edited"))
	seen := `{"changes": ["` + string(again.Verdict.Changes[0].ID) + `"]}`
	require.Equal(t, task.ApplyApplied, call[task.Task](t, api, "POST", "/tasks/"+string(held.ID)+"/accept", seen).Apply.State)
	require.Equal(t, tidied, text("edited"))

	require.Equal(t, task.ApplyDismissed, decide(tidy("dismissed", func() { put("dismissed", "mine") }), "dismiss").Apply.State)
	require.Equal(t, "mine", text("dismissed"))

	discarded := tidy("replaced", func() {
		call[document](t, api, "DELETE", "/documents/replaced", "")
		put("replaced", "a new document, at version 1 again")
	})
	require.Equal(t, envelope.Discard, discarded.Verdict.Class)
	require.Equal(t, task.ApplySkipped, discarded.Apply.State)
	require.Equal(t, "a new document, at version 1 again", text("replaced"))
}

func TestAKeystrokeAfterTheGateIsAConflict(t *testing.T) {
	e := &editor{store: newStore()}
	e.store.put("a", "old")
	asked, err := rouse.NewClient(nil, rouse.ClientOptions{Host: new(e.host())}).Prepare(t.Context(), tidyOf("a"))
	require.NoError(t, err)
	e.store.propose(asked.ID, "tidied")
	err = e.Apply(t.Context(), asked, func(ctx context.Context) rouse.Judgement {
		defer e.store.put("a", "typed")
		return rouse.Judge(ctx, e.host(), asked)
	})
	require.ErrorIs(t, err, rouse.ErrConflict)
	doc, _ := e.store.get("a")
	require.Equal(t, "typed", doc.Text)
}
