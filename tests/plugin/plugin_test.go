package plugin

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/local"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
)

var echo = map[string]rouse.Function{
	"echo": func(_ context.Context, t task.Task, _ io.Writer) (string, error) { return string(t.Call.Input), nil },
}

func echoOf(input string) task.Spec {
	return task.Spec{Call: &task.Call{Function: "echo", Input: json.RawMessage(input)}}
}

func TestAHostWithoutItsRequiredPartsIsRefused(t *testing.T) {
	_, err := rouse.NewPlugin(rouse.Host{})
	require.ErrorContains(t, err, "no Notifier")
	_, err = rouse.NewPlugin(rouse.Host{Notifier: &inproc.Inbox{}, Runner: &local.Machine{}})
	require.ErrorContains(t, err, "no Queue")
}

func TestThePluginChangesNoOption(t *testing.T) {
	plugin, err := rouse.NewPlugin(rouse.Host{Notifier: &inproc.Inbox{}})
	require.NoError(t, err)
	var options worker.Options
	require.NoError(t, plugin.ConfigureWorker(t.Context(), worker.PluginConfigureWorkerOptions{WorkerOptions: &options}))
	require.Zero(t, options)
	var replaying worker.WorkflowReplayerOptions
	require.NoError(t, plugin.ConfigureWorkflowReplayer(t.Context(), worker.PluginConfigureWorkflowReplayerOptions{WorkflowReplayerOptions: &replaying}))
	require.Zero(t, replaying)
}

// Task, Log and Notify are a host's own, with the bare names of ours.
func Task(ctx workflow.Context) (said string, err error) {
	ctx = workflow.WithStartToCloseTimeout(ctx, 1<<50)
	err = workflow.ExecuteActivity(ctx, Notify).Get(ctx, &said)
	return said, err
}

func Log(workflow.Context) (string, error) { return "the host's log", nil }

func Notify(context.Context) (string, error) { return "the host's notify", nil }

func TestTheHostsNamesStayItsOwn(t *testing.T) {
	t.Parallel()
	ctx := inproc.Context(t)
	h := newHost(t, rouse.Host{Functions: echo})
	h.Worker.RegisterWorkflow(Task)
	h.Worker.RegisterWorkflow(Log)
	h.Worker.RegisterActivity(Notify)
	h.Run()
	for name, want := range map[string]string{"Task": "the host's notify", "Log": "the host's log"} {
		run, err := h.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: h.Queue}, name)
		require.NoError(t, err)
		var said string
		require.NoError(t, run.Get(ctx, &said))
		require.Equal(t, want, said)
	}
	require.Equal(t, "7", h.Told(h.Send(echoOf("7"))).Task.Tail)
}

func TestEveryPayloadGoesThroughTheHostsCodec(t *testing.T) {
	t.Parallel()
	ctx, options := inproc.Context(t), inproc.Options
	options.DataConverter = converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), converter.NewZlibCodec(converter.ZlibCodecOptions{AlwaysEncode: true}))
	h := inproc.New(t, options, rouse.Host{Functions: echo})
	spec := echoOf(`"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"`)
	spec.Title = "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"
	id := h.Send(spec)
	queued, err := h.Get(ctx, id)
	require.NoError(t, err, "no worker runs yet")
	require.Equal(t, spec.Title, queued.Title)

	require.Equal(t, string(spec.Call.Input), h.Run().Told(id).Task.Result)
	var seen strings.Builder
	for events := h.Temporal.GetWorkflowHistory(ctx, rouse.WorkflowID(id), "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(t, err)
		seen.WriteString(event.String())
	}
	require.Contains(t, seen.String(), "binary/zlib")
	for _, plain := range []string{"json/plain", "aaaaaaaaaaaaaaaaaaaa", spec.Title} {
		require.NotContains(t, seen.String(), plain)
	}
}
