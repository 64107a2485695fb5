//go:build outside

package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
)

// serveJobs is a host with one job in each kind. It takes the cluster, and a
// directory where each run leaves a line. A job's first run never ends.
func serveJobs(args []string) error {
	job := func(ctx context.Context, name string) (string, error) {
		path := filepath.Join(args[1], name)
		before, _ := os.ReadFile(path)
		if err := os.WriteFile(path, append(before, "ran\n"...), 0o600); err != nil {
			return "", err
		}
		for len(before) == 0 {
			activity.RecordHeartbeat(ctx)
			time.Sleep(time.Second)
		}
		return "finished", nil
	}
	plugin, err := rouse.NewPlugin(rouse.Host{Notifier: &inproc.Inbox{}, Functions: map[string]rouse.Function{
		"job": func(ctx context.Context, t task.Task, _ io.Writer) (string, error) { return job(ctx, string(t.ID)) },
	}})
	if err != nil {
		return err
	}
	connection, err := client.Dial(cluster(args[0]).options())
	if err != nil {
		return err
	}
	w := worker.New(connection, "jobs", worker.Options{Plugins: []worker.Plugin{plugin}})
	w.RegisterActivityWithOptions(job, activity.RegisterOptions{Name: "job"})
	w.RegisterWorkflowWithOptions(func(ctx workflow.Context, name string) (result string, err error) {
		ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Hour, HeartbeatTimeout: 10 * time.Second})
		err = workflow.ExecuteActivity(ctx, "job", name).Get(ctx, &result)
		return result, err
	}, workflow.RegisterOptions{Name: "job"})
	return w.Run(worker.InterruptCh())
}

func TestWhatACrashDoesToEachKindOfCall(t *testing.T) {
	t.Parallel()
	const heartbeat = task.Duration(10 * time.Second)
	c, dir := devServer(t), t.TempDir()
	start := func() *process {
		return launch(t, exec.Command(os.Args[0], "role-jobs", string(c), dir), syscall.SIGKILL)
	}
	crashing, home := start(), inproc.New(t, c.options(), rouse.Host{}).Run()
	cases := map[task.ID]struct {
		call task.Call
		want task.OutcomeKind
		runs string
	}{
		"function":          {task.Call{Function: "job", Heartbeat: heartbeat}, task.Lost, "ran\n"},
		"function-repeated": {task.Call{Function: "job", Heartbeat: heartbeat, Attempts: 2}, task.Succeeded, "ran\nran\n"},
		"activity":          {task.Call{Activity: "job", Heartbeat: heartbeat}, task.Lost, "ran\n"},
		"activity-repeated": {task.Call{Activity: "job", Heartbeat: heartbeat, Attempts: 2}, task.Succeeded, "ran\nran\n"},
		"workflow":          {task.Call{Workflow: "job"}, task.Succeeded, "ran\nran\n"},
	}
	runs := func(id task.ID) string {
		lines, _ := os.ReadFile(filepath.Join(dir, string(id)))
		return string(lines)
	}
	for id, test := range cases {
		test.call.Input = json.RawMessage(fmt.Sprintf("%q", id))
		home.Send(task.Spec{ID: id, Call: &test.call, On: "jobs"})
		crashing.await(t, func() bool { return runs(id) != "" })
	}
	crashing.end(syscall.SIGKILL)
	start()
	for id, test := range cases {
		notice := home.Told(id)
		require.Equal(t, test.want, notice.Task.Outcome.Kind, "%s: %s", id, notice.Text)
		require.Equal(t, test.runs, runs(id), id)
	}
}
