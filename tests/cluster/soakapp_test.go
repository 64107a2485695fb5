//go:build outside

package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/local"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/testapp"
)

// webApp serves the product's jobs, state, applies and wakes at one address, for the sessions named app-*.
// Like the product's other address it takes every apply, however stale.
func (p *product) webApp(t *testing.T) *testapp.App {
	t.Helper()
	web := testapp.New(t)
	web.On(api.CallJob, func(w http.ResponseWriter, r *http.Request, call testapp.Call) {
		job := p.job(call.Task)
		for job.begin(); ; testapp.Line(w, `{"progress": "rewriting"}`) {
			select {
			case <-job.ended:
				testapp.Line(w, `{"output": "rewrote %s", "result": "rewrote %[1]s"}`, call.Task)
				return
			case <-r.Context().Done():
				return
			case <-time.After(time.Second):
			}
		}
	})
	web.On(api.CallState, func(w http.ResponseWriter, _ *http.Request, call testapp.Call) {
		p.mu.Lock()
		defer p.mu.Unlock()
		fmt.Fprintf(w, `{"state": %s}`, asJSON(p.keys[call.Session]))
	})
	web.On(api.CallApply, func(_ http.ResponseWriter, _ *http.Request, call testapp.Call) {
		asked := testapp.As[api.AppApply](call)
		input := local.ApplyInput{ID: call.Task, Accepted: asked.Accepted}
		assert.NoError(t, json.Unmarshal(asked.Result, &input.Result))
		p.mu.Lock()
		defer p.mu.Unlock()
		if string(call.Meta) != knowsRepeats || len(p.applies[call.Task]) == 0 {
			p.applies[call.Task] = append(p.applies[call.Task], input)
		}
	})
	web.On(api.CallWake, func(_ http.ResponseWriter, _ *http.Request, call testapp.Call) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.woken[call.Task] = append(p.woken[call.Task], call.Session)
	})
	return web
}

// knowsRepeats is the meta of a task whose apply is safe to repeat. The app counts every apply of any other.
const knowsRepeats = `"knows repeats"`

// inApp moves a spec's job and apply into the app.
func inApp(spec *task.Spec, safeToRepeat bool) {
	spec.Call, spec.On, spec.Delivery.Apply = &task.Call{Job: "rewrite", Input: spec.Call.Input, Attempts: 20}, "", task.App
	if spec.Delivery.SafeToRepeat = safeToRepeat; safeToRepeat {
		spec.Meta = json.RawMessage(knowsRepeats)
	}
}

// leave has the user forgotten, with a job still running.
func (u *user) leave(ctx context.Context) error {
	a, err := u.run(ctx, "left running", task.Fits, nil)
	if u.dispatched.Add(-1); err != nil {
		return err
	}
	defer u.job(a.id).end()
	_, err = api.Forget.Call(ctx, u.service, api.ForgetRequest{Owner: u.owner})
	return err
}

// storedText is every row of the store, with its bytes as text.
func storedText(t *testing.T, database *postgrestest.Server, store string) string {
	t.Helper()
	dump := exec.Command(filepath.Join(database.Bin, "pg_dump"), "--data-only", store)
	dump.Env = []string{"PGOPTIONS=-c bytea_output=escape"}
	return output(t, dump)
}

// temporalText is all that Temporal's API gives of the workflows that it lists, and of those of these users' tasks.
func temporalText(t *testing.T, connection client.Client, users []*user) string {
	t.Helper()
	var text strings.Builder
	addHistory := func(workflowID, runID string) {
		for events := connection.GetWorkflowHistory(t.Context(), workflowID, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			if engine.IsNotFound(err) {
				return
			}
			require.NoError(t, err)
			text.WriteString(event.String())
		}
	}
	for request := (&workflowservice.ListWorkflowExecutionsRequest{}); ; {
		listed, err := connection.ListWorkflow(t.Context(), request)
		require.NoError(t, err)
		for _, run := range listed.GetExecutions() {
			text.WriteString(run.String())
			addHistory(run.GetExecution().GetWorkflowId(), run.GetExecution().GetRunId())
		}
		if request.NextPageToken = listed.GetNextPageToken(); len(request.NextPageToken) == 0 {
			break
		}
	}
	for _, u := range users {
		for _, a := range u.asks {
			addHistory(rouse.WorkflowID(a.id), "")
		}
	}
	return text.String()
}
