//go:build outside && bench

package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/testapp"
)

const (
	benchTasks   = 400
	benchCallers = 16
	benchAlone   = 50
)

// measure runs tasks side by side for their rate, and then one at a time for the time from a job's end to its apply.
// run returns when a task is done.
func measure(t *testing.T, name string, times *sync.Map, run func(id string) error) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(benchCallers)
	require.NoError(t, run(name+"-warm"))
	began := time.Now()
	for i := range benchTasks {
		group.Go(func() error { return run(fmt.Sprint(name, "-", i)) })
	}
	require.NoError(t, group.Wait())
	rate := benchTasks / time.Since(began).Seconds()
	var delays []time.Duration
	for i := range benchAlone {
		id := fmt.Sprint(name, "-alone-", i)
		require.NoError(t, run(id))
		ended, _ := times.Load("job/" + id)
		applied, _ := times.Load("apply/" + id)
		delays = append(delays, applied.(time.Time).Sub(ended.(time.Time)))
	}
	slices.Sort(delays)
	t.Logf("%s: %.1f tasks a second; %s from a job's end to its apply", name, rate, delays[len(delays)/2].Round(100*time.Microsecond))
}

func postTo(address string) error {
	response, err := backEndClient.Post(address, "", nil)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	return errors.Join(err, response.Body.Close())
}

func TestRateBesideABareWorkflowAndDBOS(t *testing.T) {
	var times sync.Map
	note := func(step string) { times.Store(step, time.Now()) }
	plain := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { note(r.URL.Path[1:]) }))
	defer plain.Close()
	peer := filepath.Join(t.TempDir(), "dbos")
	output(t, exec.Command("go", "build", "-C", "testdata/dbos", "-o", peer))
	database := postgrestest.Start(t, "max_connections=200", "fsync=on")
	c := postgresServer(t, database)
	connection := inproc.Dial(t, c.options())

	bare := worker.New(connection, "bare", worker.Options{MaxConcurrentWorkflowTaskPollers: 16})
	bare.RegisterActivityWithOptions(func(_ context.Context, id string) error { return postTo(plain.URL + "/job/" + id) }, activity.RegisterOptions{Name: "job"})
	bare.RegisterWorkflowWithOptions(func(ctx workflow.Context, id string) error {
		return workflow.ExecuteActivity(workflow.WithStartToCloseTimeout(ctx, time.Minute), "job", id).Get(ctx, nil)
	}, workflow.RegisterOptions{Name: "bare"})
	require.NoError(t, bare.Start())
	measure(t, "bare", &times, func(id string) error {
		run, err := connection.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: "bare", EnableEagerStart: true}, "bare", id)
		if err == nil {
			err = run.Get(t.Context(), nil)
		}
		// It has no apply, so its result stands for one.
		note("apply/" + id)
		return err
	})
	bare.Stop()

	web := testapp.New(t)
	web.On(api.CallJob, func(w http.ResponseWriter, _ *http.Request, call testapp.Call) {
		note("job/" + string(call.Task))
		testapp.Line(w, `{"result": "done"}`)
	})
	web.On(api.CallState, func(w http.ResponseWriter, _ *http.Request, _ testapp.Call) {
		testapp.Line(w, `{"state": {"version": 1}}`)
	})
	web.On(api.CallApply, func(_ http.ResponseWriter, _ *http.Request, call testapp.Call) { note("apply/" + string(call.Task)) })
	replica := c.replicas(t, 1, fmt.Sprintf("store: %q\napi: {tokens: [%q]}\nfleet: {queues: [app]}\nnotify: []\n%s", database.NewDatabase(t), token, web.Config()))[0]
	for name, apply := range map[string]string{"rouse": task.App, "rouse-with-no-apply": ""} {
		measure(t, name, &times, func(id string) error {
			_, err := api.Run.Call(t.Context(), replica, api.RunRequest{Spec: task.Spec{
				ID: task.ID(id), Owner: task.Owner(id), Call: &task.Call{Job: "tidy"}, Seen: map[string]json.RawMessage{"version": json.RawMessage("1")},
				Contract: task.Contract{Depends: []string{"version"}}, Delivery: task.Delivery{Apply: apply, Notify: []string{task.Inbox}},
			}})
			err = cmp.Or(err, connection.GetWorkflow(t.Context(), rouse.WorkflowID(task.ID(id)), "").Get(t.Context(), nil))
			if apply == "" {
				note("apply/" + id)
			}
			return err
		})
	}

	address := "127.0.0.1:" + freePorts(t, 1)[0]
	launch(t, exec.Command(peer, database.NewDatabase(t), plain.URL, address), syscall.SIGKILL).await(t, func() bool { return postTo("http://"+address+"/ready") == nil })
	measure(t, "dbos", &times, func(id string) error { return postTo("http://" + address + "/" + id) })
}

func TestWaitBehindAnotherOwnersBurst(t *testing.T) {
	const burst, jobLength = 500, time.Second
	web, database := testapp.New(t), postgrestest.Start(t, "max_connections=200")
	web.On(api.CallJob, func(w http.ResponseWriter, _ *http.Request, _ testapp.Call) {
		time.Sleep(jobLength)
		testapp.Line(w, `{"result": "done"}`)
	})
	replicas := postgresServer(t, database).replicas(t, 2, fmt.Sprintf(
		"store: %q\napi: {tokens: [%q]}\nfleet: {queues: [app]}\nnotify: []\nlimits: {jobs: 5}\n%s", database.NewDatabase(t), token, web.Config()))
	run := func(on *replica, id task.ID, owner task.Owner) error {
		_, err := api.Run.Call(t.Context(), on, api.RunRequest{Spec: task.Spec{ID: id, Owner: owner, Call: &task.Call{Job: "wait"}}})
		return err
	}
	var group errgroup.Group
	group.SetLimit(benchCallers)
	for i := range burst {
		group.Go(func() error { return run(replicas[i%2], task.ID(fmt.Sprint("ada", i)), "ada") })
	}
	require.NoError(t, group.Wait())
	for i := range 5 {
		id, asked := task.ID(fmt.Sprint("bob", i)), time.Now()
		require.NoError(t, run(replicas[0], id, task.Owner(id)))
		waited := web.Await(api.CallJob, id, 1).At.Sub(asked)
		t.Logf("with %d of the burst still to start, another owner's job started after %s", burst+i+1-len(web.Calls(api.CallJob, "")), waited.Round(time.Millisecond))
	}
}

func TestTimeToAnEventAndToACancel(t *testing.T) {
	const streams = 1000
	web, database := testapp.New(t), postgrestest.Start(t)
	web.On(api.CallJob, func(w http.ResponseWriter, _ *http.Request, _ testapp.Call) { w.WriteHeader(http.StatusAccepted) })
	replicas := devServer(t).replicas(t, 2, fmt.Sprintf("store: %q\napi: {tokens: [%q]}\nfleet: {queues: [app]}\nnotify: []\n%s", database.NewDatabase(t), token, web.Config()))
	var events []chan time.Time
	for i := range streams {
		events = append(events, replicas[1].events(t, fmt.Sprint("user", i)))
	}
	var toEvent, toCancel []time.Duration
	for i := range benchAlone {
		id := task.ID(fmt.Sprint("user", i))
		_, err := api.Run.Call(t.Context(), replicas[0], api.RunRequest{Spec: task.Spec{ID: id, Owner: task.Owner(id), Call: &task.Call{Job: "wait"}}})
		require.NoError(t, err)
		attempt := testapp.As[api.AppJob](web.Await(api.CallJob, id, 1))
		time.Sleep(100 * time.Millisecond)
		began := time.Now()
		_, err = api.Report.Call(t.Context(), replicas[0], api.ReportRequest{ID: id, AttemptID: attempt.AttemptID, JobReport: api.JobReport{Progress: json.RawMessage("1")}})
		require.NoError(t, err)
		heard := <-events[i]
		for heard.Before(began) {
			heard = <-events[i]
		}
		toEvent, began = append(toEvent, heard.Sub(began)), time.Now()
		_, err = api.Cancel.Call(t.Context(), replicas[1], api.TaskRequest{ID: string(id), Owner: task.Owner(id)})
		require.NoError(t, err)
		toCancel = append(toCancel, web.Await(api.CallCancel, id, 1).At.Sub(began))
	}
	for name, all := range map[string][]time.Duration{"a report to its event on another replica": toEvent, "a cancel to the app": toCancel} {
		slices.Sort(all)
		t.Logf("from %s, with %d streams open: median %s, worst %s", name, streams, all[len(all)/2], all[len(all)-1])
	}
}
