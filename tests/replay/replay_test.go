// Package replay holds the workflow to the histories of earlier versions, so that
// an upgrade strands no open task. To record those of today's code again:
//
//	go test -tags outside ./tests/replay -run TestRecord -update
//
// A release's histories are never recorded again, so guard a change of steps with workflow.GetVersion.
package replay

import (
	"bytes"
	"compress/gzip"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/proto"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/adapters"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// A history is as `temporal workflow show --output json` prints it, and a tenth of that size.
const suffix = ".json.gz"

// Today's code must replay its own histories, and those of release 0.2. Those of release 0.1 are read, not replayed.
const (
	current       = "testdata/current"
	secondRelease = "testdata/0.2"
	firstRelease  = "testdata/0.1"
)

var paths = strings.Fields(`plain advisory discard report report-failed wake-acknowledged wake-failed wake-unanswered
	apply accept dismiss redeliver cancel stall queued channel-failing function function-cancelled activity activity-timed-out
	workflow workflow-unserved on on-unserved on-unreached log refused recovered`)

func load(t *testing.T, dir, name string) *history.History {
	t.Helper()
	packed, err := os.ReadFile(filepath.Join(dir, name+suffix))
	require.NoError(t, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	text, err := io.ReadAll(unpacked)
	require.NoError(t, err)
	events, err := client.HistoryFromJSON(bytes.NewReader(text), client.HistoryJSONOptions{})
	require.NoError(t, err)
	return events
}

func replay(replayer worker.WorkflowReplayer, events *history.History) error {
	started := events.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes()
	// The names of a task's child workflows come from its own.
	original := workflow.Execution{ID: started.GetWorkflowId(), RunID: started.GetOriginalExecutionRunId()}
	quiet := log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	return replayer.ReplayWorkflowHistoryWithOptions(quiet, events, worker.ReplayWorkflowHistoryOptions{OriginalExecution: original})
}

func replayAll(t *testing.T, dir string) {
	t.Helper()
	plugin, err := rouse.NewPlugin(rouse.Host{Notifier: adapters.Notifier{}})
	require.NoError(t, err)
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{Plugins: []worker.Plugin{plugin}})
	require.NoError(t, err)
	for _, name := range paths {
		t.Run(name, func(t *testing.T) {
			events := load(t, dir, name)
			require.NoError(t, replay(replayer, events))
			wire, err := proto.Marshal(events)
			require.NoError(t, err)
			require.NotRegexp(t, `/(tmp|home|root|work|Users|var)/|\d@`, string(wire), "it names a machine's path or host")
		})
	}
}

func TestReplay(t *testing.T) {
	for _, dir := range []string{secondRelease, current} {
		t.Run(filepath.Base(dir), func(t *testing.T) { replayAll(t, dir) })
	}
}

func TestReplayCatchesAChangedWorkflow(t *testing.T) {
	changed := worker.NewWorkflowReplayer()
	changed.RegisterWorkflowWithOptions(func(ctx workflow.Context, t task.Task) (task.Task, error) {
		workflow.ExecuteActivity(workflow.WithStartToCloseTimeout(ctx, workflows.TaskTimeout), "rouse.NewStep")
		return workflows.Task(ctx, t)
	}, workflow.RegisterOptions{Name: workflows.Name})
	for _, name := range []string{"plain", "accept", "function"} {
		require.ErrorContains(t, replay(changed, load(t, current, name)), "TMPRL1100", name)
	}
}
