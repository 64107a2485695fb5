package jobs

import (
	"strings"
	"testing"

	"github.com/rouse/rouse/tests/rig"
)

func TestABriefJobAndItsNoticeTakeNoActivity(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	// On a busy machine any one job may take too long to count as brief.
	rig.Eventually(t, "a task with one workflow task", func() bool {
		history := h.History(h.Done(h.Run("--", "true")).ID)
		return strings.Count(history, "EVENT_TYPE_WORKFLOW_TASK_STARTED") == 1 && !strings.Contains(history, "EVENT_TYPE_ACTIVITY_TASK_SCHEDULED")
	})
}
