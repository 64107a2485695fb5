package jobs

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

var burst = flag.Int("burst", 40, "the number of jobs in the burst")

// A signal to a task that is only waiting makes its workflow task fail and run again, and the burst then feeds itself.
func TestABurstIsLeftAlone(t *testing.T) {
	h := rig.New(t)
	h.WriteConfig("parallel: 8")
	h.Must("daemon", "start")
	var callers errgroup.Group
	callers.SetLimit(8)
	for range *burst {
		callers.Go(h.Command("run", "--", "true").Run)
	}
	require.NoError(t, callers.Wait())
	for left := *burst; left > 0; {
		rig.Eventually(t, "another task to end", func() bool {
			status, before := rig.JSON[api.StatusReply](h, "daemon", "status"), left
			left = status.Jobs + status.Delivering
			return left < before
		})
	}
	all := rig.JSON[[]task.Task](h, "list")
	require.Len(t, all, *burst)
	for i := 0; i < len(all); i += max(1, len(all)/40) {
		history := h.History(all[i].ID)
		require.Contains(t, history, "EVENT_TYPE_ACTIVITY_TASK_COMPLETED")
		require.NotContains(t, history, "EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED")
	}
}
