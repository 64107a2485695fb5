//go:build outside

package replay

import (
	"bytes"
	"compress/gzip"
	"context"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/workflows"
)

var update = flag.Bool("update", false, "replace the histories in testdata/current")

func TestMain(m *testing.M) {
	// Without its cache the worker has no sticky queue, which is named after the host.
	worker.SetStickyWorkflowCacheSize(0)
	m.Run()
}

// path is a way through the workflow, and words of the task that prove it was taken.
type path struct {
	spec  task.Spec
	steer func(id task.ID) error
	proof string
}

// TestRecord takes each path, and replays what it recorded.
func TestRecord(t *testing.T) {
	var p parts
	ctx, server := inproc.Context(t), inproc.Server(t)
	h, away := inproc.New(t, server, p.host()).Run(), inproc.New(t, server, p.host())
	away.Worker.RegisterActivityWithOptions(func(context.Context) (int, error) { return 42, nil }, activity.RegisterOptions{Name: "job"})
	away.Worker.RegisterWorkflowWithOptions(func(workflow.Context) (int, error) { return 42, nil }, workflow.RegisterOptions{Name: "job"})
	away.Run()
	unserved := p.host()
	unserved.Queue = "nobody"
	gone := inproc.New(t, server, unserved).Run()

	whileRunning := func(steer func(task.ID) error) func(task.ID) error {
		return func(id task.ID) error {
			rig.Eventually(t, "the job to start", func() bool { _, started := p.started.Load(id); return started })
			return steer(id)
		}
	}
	onceDone := func(steer func(context.Context, task.ID) (task.Task, error)) func(task.ID) error {
		return func(id task.ID) error {
			h.Done(id)
			_, err := steer(ctx, id)
			return err
		}
	}
	accept := func(ctx context.Context, id task.ID) (task.Task, error) { return h.Accept(ctx, id) }
	cancel := whileRunning(func(id task.ID) error { _, err := h.Cancel(ctx, id); return err })
	terminate := whileRunning(func(id task.ID) error {
		require.NoError(t, h.Temporal.TerminateWorkflow(ctx, rouse.WorkflowID(id), "", "test"))
		_, err := h.Recover(ctx, id)
		return err
	})
	acknowledge := func(id task.ID) error {
		rig.Eventually(t, "the wake to be sent", func() bool { now, _ := h.Get(ctx, id); return now.Wake != nil && now.Wake.State == task.WakeSent })
		return h.Acknowledge(ctx, id)
	}
	const brief = task.Duration(time.Second)
	moves, wait := task.Contract{Depends: []string{"moves"}}, []string{"wait"}
	applies, reports, wakes := task.Delivery{Apply: "it"}, task.Delivery{Report: true}, task.Delivery{Wake: true}
	all := map[string]path{
		"plain":              {proof: "[not checked]"},
		"advisory":           {spec: task.Spec{Contract: moves}, proof: "[advisory]"},
		"discard":            {spec: task.Spec{Contract: task.Contract{Requires: []string{"moves"}}, Delivery: wakes}, proof: "[discard]"},
		"report":             {spec: task.Spec{Delivery: reports}, proof: "There are 42 rows."},
		"report-failed":      {spec: task.Spec{Delivery: reports}, proof: "the model is gone"},
		"wake-acknowledged":  {spec: task.Spec{Delivery: wakes}, steer: acknowledge, proof: "has been told"},
		"wake-failed":        {spec: task.Spec{Delivery: wakes}, proof: "the session is closed"},
		"wake-unanswered":    {spec: task.Spec{Delivery: wakes}, proof: "no turn followed"},
		"apply":              {spec: task.Spec{Contract: task.Contract{Depends: []string{"stays"}}, Delivery: applies}, proof: "Applied"},
		"accept":             {spec: task.Spec{Contract: moves, Delivery: applies}, steer: onceDone(accept), proof: "Applied"},
		"dismiss":            {spec: task.Spec{Contract: moves, Delivery: applies}, steer: onceDone(h.Dismiss), proof: "Dismissed"},
		"redeliver":          {steer: onceDone(h.Redeliver), proof: "redeliver-result-2"},
		"cancel":             {spec: task.Spec{Argv: wait}, steer: cancel, proof: "cancelled:"},
		"stall":              {spec: task.Spec{Stall: brief}, proof: "stall-stalled-1"},
		"queued":             {spec: task.Spec{After: []task.ID{"plain"}}, proof: activities.AwaitTurn},
		"channel-failing":    {proof: "the service is down"},
		"function":           {spec: task.Spec{Call: &task.Call{Function: "job"}}, proof: activities.Call},
		"function-cancelled": {spec: task.Spec{Call: &task.Call{Function: "job"}}, steer: cancel, proof: "cancelled:"},
		"activity":           {spec: task.Spec{Call: &task.Call{Activity: "job"}, On: away.Queue}, proof: "succeeded:"},
		"activity-timed-out": {spec: task.Spec{Call: &task.Call{Activity: "job"}, On: "nobody", Timeout: brief}, proof: "timed out:"},
		"workflow":           {spec: task.Spec{Call: &task.Call{Workflow: "job"}, On: away.Queue}, proof: "succeeded:"},
		"workflow-unserved":  {spec: task.Spec{Call: &task.Call{Workflow: "job"}, On: "nobody", Patience: brief}, proof: "No worker took it"},
		"on":                 {spec: task.Spec{On: away.Queue}, proof: activities.Seal},
		"on-unserved":        {spec: task.Spec{On: "nobody", Patience: brief}, proof: "No worker took it"},
		"on-unreached":       {spec: task.Spec{On: gone.Queue, Patience: 2 * brief}, proof: activities.Execute},
		"refused":            {spec: task.Spec{Contract: task.Contract{Probes: []string{"true"}}}, proof: "no source"},
		"recovered":          {spec: task.Spec{Argv: wait}, steer: terminate, proof: task.ByTerminate},
	}
	// The worker binary takes the baseline before it starts a workflow, and other SDKs do not.
	prepared := rouse.NewClient(h.Temporal, rouse.ClientOptions{TaskQueue: h.Queue, Host: new(p.host())})
	for name, path := range all {
		path.spec.ID, path.spec.Session = task.ID(name), "session"
		if path.spec.Call == nil && path.spec.Argv == nil {
			path.spec.Argv = []string{"count"}
		}
		tasks := prepared
		if path.spec.Call != nil || name == "refused" {
			tasks = h.Client
		}
		_, err := tasks.Dispatch(ctx, path.spec)
		require.NoError(t, err, name)
	}

	dir := t.TempDir()
	for name, path := range all {
		if path.steer != nil {
			require.NoError(t, path.steer(task.ID(name)), name)
		}
		ended := h.Done(task.ID(name))
		require.Contains(t, ended.Account()+save(t, h.Temporal, ended.Workflow, filepath.Join(dir, name)), path.proof, name)
	}
	run, err := h.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: "log", TaskQueue: away.Queue}, workflows.LogName, activities.LogRequest{Job: "on"})
	require.NoError(t, err)
	require.NoError(t, run.Get(ctx, nil))
	save(t, h.Temporal, "log", filepath.Join(dir, "log"))

	require.Len(t, paths, len(all)+1)
	if replayAll(t, dir); *update && !t.Failed() {
		require.NoError(t, os.RemoveAll(current))
		require.NoError(t, os.CopyFS(current, os.DirFS(dir)))
	}
}

// save writes a workflow's latest history, and returns it with its payloads readable.
func save(t *testing.T, connection client.Client, workflowID, path string) string {
	t.Helper()
	var recorded history.History
	for events := connection.GetWorkflowHistory(t.Context(), workflowID, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(t, err)
		recorded.Events = append(recorded.Events, event)
	}
	text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(&recorded)
	require.NoError(t, err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(text)
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	require.NoError(t, os.WriteFile(path+suffix, packed.Bytes(), 0o644))
	return recorded.String()
}
