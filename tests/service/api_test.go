// Package service tests the API on ROUSE_LISTEN with one worker. Package cluster has the replicas.
package service

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	token  = "made-up-token-of-over-32-characters-7f3a"
	second = "a-second-made-up-token-of-32-characters"
)

type server struct {
	*rig.Home
	url string
}

func serve(tb testing.TB, config string) server {
	tb.Helper()
	address := rig.FreeAddress(tb)
	s := server{Home: rig.New(tb).With("ROUSE_LISTEN=" + address), url: "http://" + address}
	s.Configure(config)
	s.Must("daemon", "start")
	return s
}

func (s server) post(authorization, name, body string) (status int, reply string) {
	s.T.Helper()
	request, err := http.NewRequest(http.MethodPost, s.url+"/v1/"+name, strings.NewReader(body))
	require.NoError(s.T, err)
	request.Header.Set("Authorization", authorization)
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.T, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(s.T, err)
	return response.StatusCode, string(data)
}

func (s server) status(name, body string) int {
	s.T.Helper()
	status, _ := s.post("Bearer "+token, name, body)
	return status
}

func call[Reply any](s server, name, body string) (reply Reply) {
	s.T.Helper()
	status, text := s.post("Bearer "+token, name, body)
	require.Equal(s.T, http.StatusOK, status, text)
	require.NoError(s.T, json.Unmarshal([]byte(text), &reply))
	return reply
}

func TestOnlyATokenOpensTheAPI(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	for _, authorization := range []string{"", "Bearer ", "Bearer " + token} {
		status, _ := s.post(authorization, "list", "{}")
		require.Equal(t, http.StatusNotFound, status, "with no tokens there is no API")
	}

	s.Configure(fmt.Sprintf("api: {tokens: [%s, %s]}", token, second))
	for _, path := range api.OnNetwork {
		for _, authorization := range []string{"", "Bearer", "Bearer ", token, "Basic " + token, "Bearer " + token[1:], "Bearer " + token + "x"} {
			status, _ := s.post(authorization, filepath.Base(path), "{}")
			require.Equal(t, http.StatusUnauthorized, status, "%s with %q", path, authorization)
		}
		_, reply := s.post("bearer "+second, filepath.Base(path), `{"misspelt": 1}`)
		require.Contains(t, reply, "unknown field", "%s is not served", path)
	}
	var spec struct{ Paths map[string]json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(s.Read(rig.Root()+"/docs/openapi.json")), &spec))
	for path, operation := range spec.Paths {
		served := s.status(filepath.Base(path), `{"misspelt": 1}`) != http.StatusNotFound
		require.Equal(t, strings.Contains(string(operation), `"security"`), served, path)
	}
	_, err := api.Run.Call(t.Context(), s.Client().IfRunning(), api.RunRequest{})
	require.ErrorContains(t, err, "404", "a spec must not cross the socket")

	require.NotContains(t, s.Outcome("--", "cat", s.Config).Text, token)
	s.Configure(fmt.Sprintf("api: {tokens: [%s]}", second))
	require.Equal(t, http.StatusUnauthorized, s.status("list", "{}"), "a token that is taken out stops working at once")
	require.NotContains(t, s.Read(filepath.Join(s.State, "worker.log")), token)
}

func TestBadServiceConfigIsNamedAndNotQuoted(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	for config, want := range map[string]string{
		"api: {tokens: [made-up-short]}":                               "at least 32",
		"fleet: {apply_token: made-up-short}":                          "at least 32",
		"store: postgres://u:made-up/%zz@db/app\nfleet: {queues: [a]}": "percent-encoded",
		"store: mysql://u:made-up@db/app\nfleet: {queues: [a]}":        "postgres://",
		"store: postgres://u:made-up@db/app":                           "fleet.queues",
	} {
		s.Configure(config)
		refused := s.Starter("run", "--", "true")
		require.Contains(t, refused.Stderr, want)
		require.NotContains(t, refused.Stderr, "made-up")
	}

	// No replica can share the embedded server, and the ledger must not stand in for the store.
	s.Configure(fmt.Sprintf("store: postgres://127.0.0.1:1/app\nfleet: {queues: [app]}\napi: {tokens: [%s]}", token))
	require.Equal(t, http.StatusServiceUnavailable, s.status("list", "{}"))
	require.Contains(t, s.Starter("daemon", "status").Stdout, "TEMPORAL_ADDRESS")
}

func TestRunIsHeldToTheConfig(t *testing.T) {
	t.Parallel()
	s := serve(t, fmt.Sprintf("api: {tokens: [%s]}\nfleet: {allow: [echo], addresses: ['http://127.0.0.1:1/apply']}", token))
	for spec, want := range map[string]string{
		`"argv": ["true"]`:                                                  "fleet.allow",
		`"argv": ["echo"], "shell": true`:                                   "fleet.allow",
		`"argv": ["echo"], "tail_file": "log"`:                              "fleet.allow",
		`"argv": ["echo"], "on": "q", "contract": {"probe": ["true"]}`:      "fleet.allow",
		`"argv": ["echo"], "delivery": {"apply": "true"}`:                   "fleet.allow",
		`"argv": ["echo"], "delivery": {"apply": "http://127.0.0.1:1/not"}`: "fleet.addresses",
		`"argv": ["echo"], "adopted": {"pid": 1, "start": 1}`:               "adopt",
		`"argv": ["echo"], "origin": "starter"`:                             "unknown field",
		`"argv": ["echo"], "placement": {"queue": "q"}`:                     "unknown field",
		`"argv": ["echo"], "id": "../up"`:                                   "ID",
		`"argv": ["echo"], "after": ["nothing"]`:                            "no task",
		`"argv": ["echo"], "session": "s", "contract": {"depends": ["k"]}`:  "not set",
		`"argv": ["echo", "` + strings.Repeat("x", 600<<10) + `"]`:          "over the limit",
		``: "no command",
	} {
		status, reply := s.post("Bearer "+token, "run", `{"spec": {`+spec+`}}`)
		require.Equal(t, http.StatusBadRequest, status, "%.100s", spec)
		require.Contains(t, reply, want, "%.100s", spec)
	}
	require.Empty(t, call[[]task.Task](s, "list", "{}"))

	const hello = `{"spec": {"id": "doc-17", "owner": "ada", "meta": {"n": 1}, "argv": ["echo", "hello"]}}`
	require.False(t, call[api.Dispatched](s, "run", hello).Existing)
	require.True(t, call[api.Dispatched](s, "run", hello).Existing)
	require.Equal(t, http.StatusBadRequest, s.status("run", strings.Replace(hello, "ada", "bob", 1)), "another owner must not get the task")
	ended := call[task.Task](s, "get", `{"id": "doc-17", "owner": "ada", "wait": true, "peek": true}`)
	require.Equal(t, "hello", ended.Tail)
	require.JSONEq(t, `{"n": 1}`, string(ended.Meta))

	for _, name := range []string{"get", "result", "accept", "dismiss", "cancel"} {
		for _, request := range []string{`{"id": "doc-1"}`, `{"id": "doc-17", "owner": "bob"}`, `{"id": "doc-17"}`, `{"id": "last"}`, `{}`} {
			require.Equal(t, http.StatusNotFound, s.status(name, request), "%s %s", name, request)
		}
	}
	require.Equal(t, http.StatusBadRequest, s.status("read-owned", "{}"))
	require.Equal(t, http.StatusBadRequest, s.status("list", `{"limit": 1001}`))
	require.Equal(t, http.StatusBadRequest, s.status("list", `{"limit": -1}`))
	require.Equal(t, http.StatusBadRequest, s.status("list", "{}"+strings.Repeat(" ", api.MaxRequestBytes)))
	require.Equal(t, 1, call[api.Counted](s, "count", `{"owner": "ada", "inbox": true}`).Count)

	require.Contains(t, s.Starter("run", "--owner", "bob", "--after", "doc-17", "--", "true").Stderr, task.ErrNotFound.Error())
	require.Len(t, rig.JSON[[]task.Task](s.Home, "inbox"), 1, "the machine's own user sees every owner's tasks")
	require.Equal(t, 1, rig.JSON[api.StatusReply](s.Home, "daemon", "status").Inbox)
	require.Empty(t, rig.JSON[[]task.Task](s.Home, "inbox", "--clear"))
}
