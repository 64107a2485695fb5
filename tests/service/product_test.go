package service

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/testapp"
)

// product is a worker with a web app. The app's state is the version of one document, which each apply compares and moves.
type product struct {
	server
	app     *testapp.App
	version atomic.Int64
}

func newProduct(t *testing.T, config string) *product {
	t.Helper()
	t.Parallel()
	p := &product{app: testapp.New(t)}
	p.server = serve(t, fmt.Sprintf("api: {tokens: [%s]}\n%s%s", token, p.app.Config(), config))
	p.app.On(api.CallJob, answers(`{"result": "tidied"}`))
	p.app.On(api.CallState, p.state)
	p.app.On(api.CallApply, p.apply)
	return p
}

func (p *product) state(w http.ResponseWriter, _ *http.Request, _ testapp.Call) {
	fmt.Fprintf(w, `{"state": {"version": %d, "open": null}}`, p.version.Load())
}

func (p *product) apply(w http.ResponseWriter, _ *http.Request, call testapp.Call) {
	checked, _ := strconv.ParseInt(string(testapp.As[api.AppApply](call).State["version"]), 10, 64)
	if !p.version.CompareAndSwap(checked, checked+1) {
		http.Error(w, "it was saved meanwhile", http.StatusConflict)
	}
}

// answers is a handler that sends these lines.
func answers(lines ...string) testapp.Handler {
	return func(w http.ResponseWriter, _ *http.Request, _ testapp.Call) {
		for _, line := range lines {
			testapp.Line(w, "%s", line)
		}
	}
}

func answersStatus(status int, header ...string) testapp.Handler {
	return func(w http.ResponseWriter, _ *http.Request, _ testapp.Call) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
	}
}

func hangsUp(http.ResponseWriter, *http.Request, testapp.Call) { panic(http.ErrAbortHandler) }

// inTurn gives each call the next handler, and all later calls the last.
func inTurn(handlers ...testapp.Handler) testapp.Handler {
	var calls atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, call testapp.Call) {
		handlers[min(int(calls.Add(1)), len(handlers))-1](w, r, call)
	}
}

// applied is the part of a spec that has its result written to the document.
const applied = `"contract": {"depends": ["version", "open"]}, "delivery": {"apply": "app"}`

// run starts a task of Ada's. call and more are further fields of its call and of its spec.
func (p *product) run(id task.ID, callFields string, more ...string) api.Dispatched {
	p.T.Helper()
	fields := append([]string{fmt.Sprintf(`"id": %q, "owner": "ada", "call": {%s}`, id, strings.TrimSuffix(`"job": "tidy",`+callFields, ","))}, more...)
	return call[api.Dispatched](p.server, "run", `{"spec": {`+strings.Join(fields, ", ")+`}}`)
}

func (p *product) settled(id task.ID) task.Task {
	p.T.Helper()
	return p.Await(id, "settled", task.Task.Settled)
}

func (p *product) attempt(id task.ID, n int) api.AppJob {
	p.T.Helper()
	return testapp.As[api.AppJob](p.app.Await(api.CallJob, id, n))
}

// report returns the status of a report on an attempt.
func (p *product) report(attempt api.AppJob, fields string) int {
	p.T.Helper()
	return p.status("report", fmt.Sprintf(`{"id": %q, "attempt_id": %q%s}`, attempt.Task, attempt.AttemptID, strings.TrimSuffix(", "+fields, ", ")))
}

func (p *product) result(id task.ID) string {
	p.T.Helper()
	return call[api.ResultReply](p.server, "result", fmt.Sprintf(`{"id": %q, "owner": "ada"}`, id)).Result
}

func (p *product) steer(request string, id task.ID) task.Task {
	p.T.Helper()
	return call[api.Steered](p.server, request, fmt.Sprintf(`{"id": %q, "owner": "ada"}`, id)).Task
}
