package service

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/plumbing/keyed"
	"github.com/rouse/rouse/store/sqlite"
	"github.com/rouse/rouse/task"
)

const token = "made-up-token-of-over-32-characters-7f3a"

// fixture answers for a real store. It has no Temporal, so no call may get as far as a workflow.
type fixture struct {
	*Calls
	t       *testing.T
	handler http.Handler
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "store"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	settings := func() config.Config { return config.Config{API: config.NetworkAPI{Tokens: []string{token}}} }
	host := rouse.Host{Store: store, Admit: func(_ context.Context, t task.Task) (task.Spec, error) { return t.Spec, nil }}
	calls := &Calls{
		Tasks: rouse.NewClient(nil, rouse.ClientOptions{Host: &host}), Host: host,
		Config: settings, Logger: slog.New(slog.DiscardHandler), Readers: new(keyed.Tally[task.ID]),
	}
	return fixture{calls, t, (&Replica{Home: calls, Config: settings}).Handler(t.Context(), http.NotFoundHandler())}
}

// add stores a task that has ended, with one unread notice.
func (f fixture) add(id task.ID, owner task.Owner, session task.SessionID) {
	f.t.Helper()
	require.NoError(f.t, f.Host.Store.Add(f.t.Context(), task.Task{
		Spec: task.Spec{ID: id, Owner: owner, Session: session, Argv: []string{"true"}}, CreatedAt: time.Now(),
		State: task.Done, Outcome: &task.Outcome{Kind: task.Succeeded}, Verdict: &envelope.Verdict{Class: envelope.Applicable}, Notices: []task.Issued{{ID: "n"}},
	}))
}

// post makes a call as a product's back end does.
func (f fixture) post(name, body string) (status int, reply string) {
	request, response := httptest.NewRequest(http.MethodPost, "/v1/"+name, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+token)
	f.handler.ServeHTTP(response, request)
	return response.Code, response.Body.String()
}

func (f fixture) list(filter string) (ids []task.ID) {
	f.t.Helper()
	status, reply := f.post("list", filter)
	require.Equal(f.t, http.StatusOK, status, reply)
	var tasks []task.Task
	require.NoError(f.t, json.Unmarshal([]byte(reply), &tasks))
	for _, t := range tasks {
		ids = append(ids, t.ID)
	}
	return ids
}

func TestAnEmptyOwnerIsRefusedByEveryCall(t *testing.T) {
	f := newFixture(t)
	f.add("a", "", "")
	calls := map[string]string{"list": `{%s}`, "count": `{%s}`, "read-owned": `{%s}`, "run": `{"spec": {"argv": ["true"], %s}}`}
	for _, name := range []string{"get", "result", "accept", "dismiss", "cancel"} {
		calls[name] = `{"id": "a", %s}`
	}
	for name, body := range calls {
		for _, owner := range []string{`"owner": ""`, `"owner": null`, `"Owner" :  null `} {
			status, reply := f.post(name, fmt.Sprintf(body, owner))
			require.Equal(t, http.StatusBadRequest, status, "%s %s: %s", name, owner, reply)
			require.Contains(t, reply, "name the user")
		}
	}
}

func TestAllOwnersMustBeAskedFor(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.add("plain", "", "")
	require.Equal(t, []task.ID{"plain"}, f.list(`{}`), "a host with no owners need not know of them")
	require.NoError(t, f.Tasks.MarkAllRead(ctx, ""))

	f.add("adas", "ada", "")
	for _, name := range []string{"list", "count"} {
		status, reply := f.post(name, `{"inbox": true}`)
		require.Equal(t, http.StatusBadRequest, status, reply)
		require.Contains(t, reply, "all_owners")
	}
	for request, want := range map[string]int{
		`{"id": "adas"}`: http.StatusNotFound, `{"id": "adas", "owner": "bob", "all_owners": true}`: http.StatusNotFound,
		`{"id": "plain", "owner": "ada"}`: http.StatusNotFound, `{"id": "plain"}`: http.StatusOK,
		`{"id": "adas", "all_owners": true, "peek": true}`: http.StatusOK, `{"id": "adas", "owner": "ada", "peek": true}`: http.StatusOK,
	} {
		status, _ := f.post("get", request)
		require.Equal(t, want, status, request)
	}
	require.Equal(t, []task.ID{"adas", "plain"}, f.list(`{"all_owners": true}`))

	_, err := f.Tasks.List(ctx, task.Filter{})
	require.True(t, task.IsRefused(err), err)
	_, err = f.Tasks.Count(ctx, task.Filter{Inbox: true})
	require.True(t, task.IsRefused(err), err)
	require.True(t, task.IsRefused(f.Tasks.MarkAllRead(ctx, "")))
	require.Equal(t, []task.ID{"adas"}, f.list(`{"owner": "ada", "inbox": true}`))

	onSocket, err := f.count(ctx, task.Filter{})
	require.NoError(t, err)
	require.Equal(t, 2, onSocket.Count, "the machine's own user sees every task")
}

func TestAnotherOwnersTaskReadsAsAnUnknownOne(t *testing.T) {
	f := newFixture(t)
	f.add("bobs", "bob", "")
	answers := func() (all []string) {
		for name, body := range map[string]string{
			"run":  `{"spec": {"owner": "bob", "argv": ["true"], "after": ["doc-17"]}}`,
			"list": `{"owner": "bob", "before": "doc-17"}`, "count": `{"owner": "bob", "before": "doc-17", "by_change": true}`,
			"get": `{"id": "doc-17"}`, "result": `{"owner": "bob", "id": "doc-17"}`, "cancel": `{"owner": "bob", "id": "doc-17"}`,
			"accept": `{"owner": "bob", "id": "doc-17"}`, "dismiss": `{"owner": "bob", "id": "doc-17"}`,
		} {
			all = append(all, name+fmt.Sprint(f.post(name, body)))
		}
		for _, id := range []string{"doc-17", "doc-1", "last"} {
			_, err := f.Find(t.Context(), api.TaskRequest{ID: id, Owner: "bob", Reader: "adas"})
			require.ErrorIs(t, err, task.ErrNotFound)
			all = append(all, err.Error())
		}
		return all
	}
	unknown := answers()
	f.add("doc-17", "ada", "adas")
	f.add("doc-18", "ada", "adas")
	require.ElementsMatch(t, unknown, answers())
}

func TestAListOnTheNetworkComesInPages(t *testing.T) {
	f := newFixture(t)
	for i := range api.DefaultPage + 1 {
		f.add(task.ID(fmt.Sprint("t", i)), "ada", "")
	}
	require.Len(t, f.list(`{"owner": "ada", "limit": 0}`), api.DefaultPage)
	require.Equal(t, []task.ID{"t0"}, f.list(`{"owner": "ada", "limit": 0, "before": "t1"}`))
}
