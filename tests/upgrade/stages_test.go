package upgrade

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func ids(tasks []task.Task) (ids []task.ID) {
	for _, t := range tasks {
		ids = append(ids, t.ID)
	}
	return ids
}

func TestReleasedTasksFinishFromEveryStage(t *testing.T) {
	t.Parallel()
	t.Run("0.1.0", func(t *testing.T) {
		t.Parallel()
		finishEveryStage(t, restore(t, everyStage("0.1.0")), 15, true)
	})
	t.Run("0.2.0", func(t *testing.T) {
		t.Parallel()
		h := restore(t, everyStage("0.2.0"))
		finishEveryStage(t, h, 18, false)
		assert.NotContains(t, h.Read(h.Path("state", home.WorkerLog)), "started again from its record", "the open workflows replay")
		assert.Equal(t, task.ApplyFailed, h.Done("apply-failed").Apply.State)
		for _, id := range []task.ID{"in-repo", "formatting"} {
			verdict := h.Notice(id, task.NoticeResult).Task.Verdict
			assert.Equal(t, envelope.Applicable, verdict.Class, "%s: %v", id, verdict.Reasons)
		}
		h.Write("repo/a.go", "package b\n")
		assert.Equal(t, []string{"a.go changed"}, rig.JSON[task.Task](h, "show", "in-repo").Verdict.Reasons)
	})
}

// acceptAsShown reads a held task, and accepts exactly what that showed.
func acceptAsShown(h *rig.Home, id string) task.Task {
	return rig.JSON[task.Task](h, "accept", id, "--seen", string(rig.JSON[task.Task](h, "show", id).Verdict.ID()))
}

// onlyWords is set for release 0.1, whose verdicts cannot tell one edit from the next.
func finishEveryStage(t *testing.T, h *rig.Home, tasks int, onlyWords bool) {
	h.Configure(fmt.Sprintf("  - name: flaky\n    command: %s\nreport:\n  command: [echo, all is well]\nwake:\n  command: %s\n%s",
		h.Recorder("flaky"), rig.Sh(h.Record("wakes")+"; echo acknowledged"), keepAll))
	h.Must("daemon", "start")
	all := rig.JSON[[]task.Task](h, "list")
	require.Len(t, all, tasks)
	for _, id := range ids(all) {
		h.Done(id)
	}
	kinds := func(id task.ID) (kinds []task.NoticeKind) {
		for _, notice := range h.Notices(id) {
			kinds = append(kinds, notice.Kind)
		}
		return kinds
	}

	t.Run("done", func(t *testing.T) {
		inbox := ids(rig.JSON[[]task.Task](h, "inbox"))
		assert.Subset(t, inbox, []task.ID{"unread", "held", "ended"})
		assert.NotContains(t, inbox, task.ID("read"))
		assert.Equal(t, 3, *h.Done("read").Outcome.ExitCode)
		assert.Equal(t, "3 tests failed\n", h.Must("logs", "read").Stdout)
		for _, id := range []task.ID{"read", "unread", "newest", "held", "dismissed"} {
			assert.Empty(t, kinds(id), "%s was told of again", id)
		}
	})
	t.Run("queued, running and ended", func(t *testing.T) {
		ended := h.Notice("ended", task.NoticeResult).Task
		assert.Equal(t, "before\nafter", ended.Tail)
		assert.Equal(t, envelope.Applicable, ended.Verdict.Class, ended.Verdict.Reasons)
		assert.Equal(t, envelope.Discard, h.Notice("overtaken", task.NoticeResult).Task.Verdict.Class)
		assert.Equal(t, "from the saved environment", h.Notice("queued", task.NoticeResult).Task.Tail)
		running := h.Notice("running", task.NoticeResult).Task
		assert.Equal(t, task.Lost, running.Outcome.Kind)
		assert.Equal(t, "before", running.Tail)
		assert.Equal(t, "\n", h.Read("runs"))
	})
	t.Run("applies", func(t *testing.T) {
		assert.Equal(t, task.ApplyUnknown, h.Notice("mid-apply", task.NoticeApply).Task.Apply.State)
		accepted := h.Notice("accepted", task.NoticeApply).Task
		assert.False(t, h.Exists("applied-held"))
		held := rig.JSON[task.Task](h, "accept", "held")
		if onlyWords {
			assert.True(t, accepted.AwaitsDecision() && held.AwaitsDecision())
			accepted, held = acceptAsShown(h, "accepted"), acceptAsShown(h, "held")
		}
		assert.Equal(t, task.ApplyApplied, accepted.Apply.State)
		assert.Equal(t, task.ApplyApplied, held.Apply.State)
		for _, id := range []string{"mid-apply", "accepted", "held"} {
			assert.Equal(t, "a summary\n", h.Read("applied-"+id), id)
		}
		h.Starter("accept", "dismissed")
		assert.Equal(t, task.ApplyDismissed, h.Done("dismissed").Apply.State)
		assert.False(t, h.Exists("applied-dismissed"))
	})
	t.Run("wakes", func(t *testing.T) {
		type wake struct{ Session string }
		assert.Equal(t, []wake{{"unreachable"}}, rig.Recorded[wake](h, "wakes"))
		assert.Equal(t, task.WakeAcknowledged, h.Done("wake-pending").Wake.State)
		assert.Equal(t, task.WakeSent, h.Done("wake-sent").Wake.State)
		assert.Equal(t, []task.NoticeKind{task.NoticeWakeFailed}, kinds("wake-sent"))
	})
	t.Run("report", func(t *testing.T) {
		assert.Equal(t, []task.NoticeKind{task.NoticeReport}, kinds("report-pending"))
		assert.Contains(t, h.Notice("report-pending", task.NoticeReport).Text, "all is well")
	})
	t.Run("a notice that was being retried", func(t *testing.T) {
		got := rig.Recorded[task.Notice](h, "flaky")
		require.Len(t, got, 1)
		assert.Equal(t, "for the flaky channel", got[0].Task.Tail)
		assert.True(t, slices.ContainsFunc(h.Done("retrying").Notices, func(n task.Issued) bool { return n.ID == got[0].ID }))
		assert.Empty(t, kinds("retrying"), "the channel that had it got it again")
	})
}
