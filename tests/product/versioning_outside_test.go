//go:build outside

package product

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

// The embedded server cannot serve Worker Versioning, so this uses Temporal's development server.
func TestATaskOutlivesTheVersionThatBeganIt(t *testing.T) {
	t.Parallel()
	ctx := inproc.Context(t)
	server := must(testsuite.StartDevServer(ctx, testsuite.DevServerOptions{
		ExistingPath: filepath.Join(cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(os.Getenv("HOME"), ".cache", "rouse-tools")), "temporal", "bin", "temporal"), LogLevel: "never", Stdout: io.Discard, Stderr: io.Discard,
		ClientOptions: &client.Options{Logger: inproc.Options.Logger}, ExtraArgs: []string{"--disable-config-file", "--disable-config-env", "--dynamic-config-value", "frontend.enableServerVersionCheck=false"},
	}))(t)
	defer func() { _ = server.Stop() }()
	connection, inbox, release := server.Client(), &inproc.Inbox{}, make(chan struct{})
	deploy := func(build string) worker.Worker {
		w := worker.New(connection, "versioned", worker.Options{
			Plugins: []worker.Plugin{must(rouse.NewPlugin(rouse.Host{Notifier: inbox}))(t)},
			DeploymentOptions: worker.DeploymentOptions{
				UseVersioning: true, Version: worker.WorkerDeploymentVersion{DeploymentName: "product", BuildID: build},
			},
		})
		require.NoError(t, w.Start())
		rig.Eventually(t, "the version to become current", func() bool {
			_, err := connection.WorkerDeploymentClient().GetHandle("product").SetCurrentVersion(ctx, client.WorkerDeploymentSetCurrentVersionOptions{BuildID: build})
			return err == nil
		})
		return w
	}
	jobs := worker.New(connection, "jobs", worker.Options{})
	jobs.RegisterActivityWithOptions(func(context.Context) error {
		release <- struct{}{}
		<-release
		return nil
	}, activity.RegisterOptions{Name: "job"})
	require.NoError(t, jobs.Start())
	defer jobs.Stop()

	old, tasks := deploy("1"), rouse.NewClient(connection, rouse.ClientOptions{TaskQueue: "versioned"})
	sent := must(tasks.Dispatch(ctx, task.Spec{Call: &task.Call{Activity: "job"}, On: "jobs"}))(t)
	<-release
	defer deploy("2").Stop()
	old.Stop()
	close(release)
	require.NoError(t, connection.GetWorkflow(ctx, sent.Workflow, "").Get(ctx, nil))
	require.Equal(t, task.Succeeded, inbox.Notices(sent.ID)[0].Task.Outcome.Kind)
	versioning := must(connection.DescribeWorkflowExecution(ctx, sent.Workflow, ""))(t).GetWorkflowExecutionInfo().GetVersioningInfo()
	require.Equal(t, enums.VERSIONING_BEHAVIOR_AUTO_UPGRADE, versioning.GetBehavior())
	require.Equal(t, "2", versioning.GetDeploymentVersion().GetBuildId())
}
