//go:build outside

package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/tests/testapp"
)

// events returns the times of an owner's events after the first.
func (r *replica) events(t *testing.T, owner string) chan time.Time {
	t.Helper()
	return rig.Events(t, r.url+api.Events.Path+"?owner="+owner, token)
}

func TestAnyReplicaTakesAReportAndGivesEvents(t *testing.T) {
	t.Parallel()
	web, database := testapp.New(t), postgrestest.Start(t)
	web.On(api.CallJob, func(w http.ResponseWriter, r *http.Request, _ testapp.Call) {
		testapp.Line(w, `{"output": "begun"}`)
		<-r.Context().Done()
	})
	c, config := devServer(t), fmt.Sprintf("store: %q\napi: {tokens: [%q]}\nfleet: {queues: [app]}\nnotify: []\n%s", database.NewDatabase(t), token, web.Config())
	first := c.replicas(t, 1, config)[0]
	_, err := api.Run.Call(t.Context(), first, api.RunRequest{Spec: task.Spec{ID: "a", Owner: "ada", Call: &task.Call{Job: "tidy"}}})
	require.NoError(t, err)
	attempt := testapp.As[api.AppJob](web.Await(api.CallJob, "a", 1))
	report := func(to *replica, news api.JobReport) {
		_, err := api.Report.Call(t.Context(), to, api.ReportRequest{ID: "a", AttemptID: attempt.AttemptID, JobReport: news})
		require.NoError(t, err)
	}

	second := c.replicas(t, 1, config)[0]
	events := second.events(t, "ada")
	report(first, api.JobReport{Progress: json.RawMessage("1")})
	rig.Eventually(t, "an event from the other replica", func() bool { return len(events) > 0 })

	first.end(syscall.SIGTERM)
	report(second, api.JobReport{Result: json.RawMessage("2")})
	ended, err := api.Get.Call(inproc.Context(t), second, api.GetRequest{TaskRequest: api.TaskRequest{ID: "a", Owner: "ada"}, Wait: true})
	require.NoError(t, err)
	require.Equal(t, []any{task.Succeeded, "begun"}, []any{ended.Outcome.Kind, ended.Tail})
	require.Len(t, web.Calls(api.CallJob, "a"), 1, "the job outlived the replica that started it")
}
