package service

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/testapp"
)

func TestAJobInTheAppIsAppliedAndItsSessionWoken(t *testing.T) {
	p := newProduct(t, "")
	const result = `{"n": 9007199254740993, "text": "<private-result>"}`
	goOn := make(chan struct{})
	p.app.On(api.CallJob, func(w http.ResponseWriter, _ *http.Request, _ testapp.Call) {
		testapp.Line(w, "\n"+`{"progress": {"done": 1}, "output": "first line"}`)
		<-goOn
		testapp.Line(w, `{"output": "last line"}`+"\r\n"+`{"result": %s}`, result)
	})
	started := p.run("a", `"input": {"ask": "private-input"}`, `"session": "chat", "meta": {"message": 7}`,
		`"contract": {"depends": ["version", "open"]}, "delivery": {"apply": "app", "wake": true}`)
	require.Empty(t, started.Remarks)
	require.Len(t, p.app.Calls(api.CallState, "a"), 1, "one request reads every key")
	running := p.Await("a", "showing its progress", func(t task.Task) bool { return t.Progress != nil && t.Progress.Value != nil })
	require.Equal(t, task.Progress{Attempt: 1, Value: json.RawMessage(`{"done":1}`)}, *running.Progress)
	call[api.SessionReply](p.server, "session", `{"session": "chat", "prompt": true}`)
	close(goOn)

	done := p.Done("a")
	require.Equal(t, task.Applied, done.Standing(), "a new message alone holds nothing")
	require.Equal(t, "first line\nlast line", done.Tail)
	require.Equal(t, result, p.result("a"))
	about := api.AppCall{Task: "a", Job: "tidy", Owner: "ada", Session: "chat", Meta: json.RawMessage(`{"message":7}`)}
	for _, about.Type = range []api.AppCallType{api.CallJob, api.CallState, api.CallApply, api.CallWake, api.CallNotice} {
		require.Equal(t, about, p.app.Await(about.Type, "a", 1).AppCall)
	}
	apply := testapp.As[api.AppApply](p.app.Await(api.CallApply, "a", 1))
	require.Equal(t, map[string]json.RawMessage{"version": json.RawMessage("0"), "open": json.RawMessage("null")}, apply.State)
	require.JSONEq(t, `{"ask": "private-input"}`, string(apply.Input))
	require.Contains(t, string(apply.Result), "9007199254740993")
	wake := testapp.As[api.AppWake](p.app.Await(api.CallWake, "a", 1))
	require.Equal(t, []any{task.Applied, envelope.Applicable, apply.Result}, []any{wake.Standing, wake.Verdict.Class, wake.Result})
	require.NotContains(t, wake.Text, "starter")
	require.Equal(t, task.WakeAcknowledged, done.Wake.State)
	history := p.History("a")
	require.Contains(t, history, "rouse.Execute")
	require.NotContains(t, history+base64Payloads(history), "private-")
}

// base64Payloads decodes what a history, as JSON, holds of its steps' inputs and results.
func base64Payloads(history string) (decoded string) {
	for _, match := range regexp.MustCompile(`"data":\s*"([^"]+)"`).FindAllStringSubmatch(history, -1) {
		data, _ := base64.StdEncoding.DecodeString(match[1])
		decoded += string(data)
	}
	return decoded
}

func TestAnInputAndAResultOfTheGreatestSize(t *testing.T) {
	p := newProduct(t, "")
	large := `"` + strings.Repeat("<", task.MaxExactResultBytes-2) + `"`
	p.app.On(api.CallJob, func(w http.ResponseWriter, _ *http.Request, call testapp.Call) {
		testapp.Line(w, `{"result": %s}`, testapp.As[api.AppJob](call).Input)
	})
	p.run("a", `"input": `+large, applied)
	require.Equal(t, task.Applied, p.settled("a").Standing())
	require.Equal(t, envelope.Sum([]byte(large)), envelope.Sum(testapp.As[api.AppApply](p.app.Await(api.CallApply, "a", 1)).Result))
	require.Equal(t, http.StatusBadRequest, p.status("run", `{"spec": {"call": {"job": "tidy", "input": [`+large+`]}}}`))
}

func TestWhatAnAppMayAnswerWrongly(t *testing.T) {
	p := newProduct(t, "")
	for id, c := range map[task.ID]struct {
		handler testapp.Handler
		want    string
	}{
		"page":     {answers("<!doctype html>"), "is not lines such as"},
		"bare":     {answers(`{"summary": "x"}`), "unknown field"},
		"both":     {answers(`{"result": 1, "error": "x"}`), "not both"},
		"progress": {answers(`{"progress": "` + strings.Repeat("x", 5000) + `"}`), "shorten it"},
		"huge":     {answers(`{"result": "` + strings.Repeat("x", api.MaxRequestBytes) + `"}`), "over 16 MiB"},
		"empty":    {answersStatus(http.StatusNoContent), "answer 200 with a result"},
		"missing":  {answersStatus(http.StatusNotFound), "the app answered 404"},
		"final":    {answers(`{"error": "no such document", "final": true}`), "no such document"},
	} {
		p.app.On(api.CallJob, c.handler)
		p.run(id, `"attempts": 3`)
		ended := p.settled(id)
		require.Equal(t, task.Failed, ended.Outcome.Kind, id)
		require.Contains(t, ended.Tail, c.want, id)
		require.Len(t, p.app.Calls(api.CallJob, id), 1, id)
	}
}

func TestASpecNamesNoAddressAndNeedsAnApp(t *testing.T) {
	p := newProduct(t, "fleet: {addresses: ['http://127.0.0.1:1/']}")
	for fields, want := range map[string]string{
		`"delivery": {"apply": "http://127.0.0.1:1/"}`: `give apply as \"app\"`,
		`"on": "queue"`:                        "drop them",
		`"seen": {"version": 1}`:               "neither depends nor requires",
		`"contract": {"depends": ["other"]}`:   `no key \"other\"`,
		`"delivery": {"safe_to_repeat": true}`: "call.attempts",
	} {
		_, reply := p.post("Bearer "+token, "run", `{"spec": {"call": {"job": "tidy"}, `+fields+`}}`)
		require.Contains(t, reply, want)
	}
	p.Configure(fmt.Sprintf("api: {tokens: [%s]}", token))
	_, reply := p.post("Bearer "+token, "run", `{"spec": {"call": {"job": "tidy"}}}`)
	require.Contains(t, reply, "app.url")
}

func TestAJobReportsBackLater(t *testing.T) {
	p := newProduct(t, "")
	p.app.On(api.CallJob, answersStatus(http.StatusAccepted))
	p.run("a", `"attempts": 2`, applied)
	first := p.attempt("a", 1)
	require.Equal(t, http.StatusOK, p.report(first, `"error": "the model is busy"`))
	second := p.attempt("a", 2)
	require.Equal(t, 2, second.Attempt)
	require.Equal(t, &task.Progress{Attempt: 2, LastError: "the model is busy"}, call[task.Task](p.server, "get", `{"id": "a", "owner": "ada"}`).Progress)
	require.Equal(t, http.StatusConflict, p.report(first, `"result": "stale"`))
	require.Equal(t, http.StatusConflict, p.report(api.AppJob{AppCall: api.AppCall{Task: "unknown"}}, ""))

	p.Must("daemon", "stop")
	p.Must("daemon", "start")
	require.Equal(t, http.StatusOK, p.report(second, ""))
	for range 2 {
		require.Equal(t, http.StatusOK, p.report(second, `"result": null`), "a report may be repeated")
	}
	require.Equal(t, task.Applied, p.settled("a").Standing())
	require.Equal(t, "null", p.result("a"))
	require.Len(t, p.app.Calls(api.CallJob, "a"), 2)
}

func TestAJobOutlivesItsRequest(t *testing.T) {
	p := newProduct(t, "")
	p.app.On(api.CallJob, hangsUp)
	p.run("goes-on", "")
	require.Equal(t, http.StatusOK, p.report(p.attempt("goes-on", 1), `"result": 1`))
	require.Equal(t, task.Succeeded, p.settled("goes-on").Outcome.Kind)

	p.run("died", `"heartbeat": "1s"`)
	require.Equal(t, task.Lost, p.settled("died").Outcome.Kind)
	require.Len(t, p.app.Calls(api.CallJob, "died"), 1, "it was not declared safe to repeat")
	require.Equal(t, http.StatusConflict, p.report(p.attempt("died", 1), `"result": 1`))

	p.app.On(api.CallJob, inTurn(answersStatus(http.StatusAccepted), answers(`{"result": 2}`)))
	p.run("silent", `"heartbeat": "2s", "attempts": 2`)
	require.Equal(t, task.Succeeded, p.settled("silent").Outcome.Kind)
	require.Equal(t, p.attempt("silent", 1).AttemptID, testapp.As[api.AppCancel](p.app.Await(api.CallCancel, "silent", 1)).AttemptID)
}

func TestARefusedConnectionIsNoStart(t *testing.T) {
	p := newProduct(t, "")
	p.app.Stop()
	p.run("waits", "")
	p.run("gives-up", "", `"on_timeout": "1s"`)
	gaveUp := p.settled("gives-up")
	require.Equal(t, task.NotStarted, gaveUp.Outcome.Kind)
	require.NotContains(t, gaveUp.NoticeText(true), "127.0.0.1")
	p.Await("waits", "showing why it waits", func(t task.Task) bool {
		return t.Progress != nil && t.Progress.Attempt == 0 && strings.Contains(t.Progress.LastError, "cannot reach the app")
	})
	p.app.Start()
	require.Equal(t, task.Succeeded, p.settled("waits").Outcome.Kind)
	require.Equal(t, 1, p.attempt("waits", 1).Attempt)
}

func TestOnlyAJobThatIsSafeToRepeatIsTriedAgain(t *testing.T) {
	p := newProduct(t, "")
	busy := answersStatus(http.StatusServiceUnavailable, "Retry-After", "3")
	p.app.On(api.CallJob, busy)
	p.run("once", "")
	require.Equal(t, task.Failed, p.settled("once").Outcome.Kind)
	require.Len(t, p.app.Calls(api.CallJob, "once"), 1)

	p.app.On(api.CallJob, inTurn(busy, answersStatus(http.StatusInternalServerError), answers(`{"result": 1}`)))
	p.run("again", `"attempts": 2`)
	require.Equal(t, task.Succeeded, p.settled("again").Outcome.Kind, "a deploy's 503 uses up no attempt")
	calls := p.app.Calls(api.CallJob, "again")
	require.GreaterOrEqual(t, calls[1].At.Sub(calls[0].At), 3*time.Second)
}

func TestAJobIsToldToStop(t *testing.T) {
	p := newProduct(t, "")
	closed := make(chan task.ID, 4)
	p.app.On(api.CallJob, func(w http.ResponseWriter, r *http.Request, call testapp.Call) {
		testapp.Line(w, `{"output": "last words"}`)
		<-r.Context().Done()
		closed <- call.Task
	})
	for _, c := range []struct {
		id   task.ID
		spec string
		stop func()
		want task.OutcomeKind
	}{
		{"cancelled", `"title": "x"`, func() { p.steer("cancel", "cancelled") }, task.Cancelled},
		{"slow", `"timeout": "2s"`, func() {}, task.TimedOut},
		{"older", `"contract": {"key": "doc"}`, func() { p.run("newer", "", `"contract": {"key": "doc"}`) }, task.Cancelled},
	} {
		p.run(c.id, `"attempts": 3`, c.spec)
		p.Await(c.id, "under way", func(t task.Task) bool { return t.Progress != nil })
		attempt := p.attempt(c.id, 1)
		require.Equal(t, http.StatusOK, p.report(attempt, `"output": "more"`))
		c.stop()
		require.Equal(t, c.id, <-closed)
		require.Equal(t, attempt.AttemptID, testapp.As[api.AppCancel](p.app.Await(api.CallCancel, c.id, 1)).AttemptID)
		ended := p.settled(c.id)
		require.Equal(t, c.want, ended.Outcome.Kind)
		require.Contains(t, ended.Tail, "more")
		require.Equal(t, http.StatusConflict, p.report(attempt, `"result": 1`))
	}
	require.Equal(t, task.Overtaken, p.settled("older").Standing())
}
