package jobs

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse/rouse/task"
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

func TestASendThatOutlastsItsLocalTryIsJoinedAndNotRepeated(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	latch := h.Latch()
	h.Configure("  - name: slow\n    command: " + rig.Sh("echo sent >>'"+h.Path("sends")+"'; "+latch.Wait()))
	id := h.Run("--", "true")
	h.Notice(id, task.NoticeResult)
	rig.Eventually(t, "the send to be an activity", func() bool { return strings.Contains(h.History(id), `"rouse.Notify"`) })
	latch.Open()
	for _, send := range h.Done(id).Notices[0].Sends {
		assert.Equal(t, task.SendDelivered, send.State, send.Channel)
	}
	assert.Equal(t, "sent\n", h.Read(h.Path("sends")))
}
