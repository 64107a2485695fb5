package jobs

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestConfig(t *testing.T) {
	t.Parallel()
	cases(t, rig.New(t), map[string]func(*testing.T, *rig.Home){
		"run says who will be told": func(t *testing.T, h *rig.Home) {
			result := h.Must("run", "--id", "told", "--", "true")
			require.Equal(t, "told\n", result.Stdout)
			require.Contains(t, result.Stderr, "recorder")
			require.True(t, rig.JSON[api.Dispatched](h, "run", "--", "true").Pushed)
		},
		"run says when nobody will be, and the inbox has it": func(t *testing.T, h *rig.Home) {
			h = h.With("ROUSE_CONFIG=" + h.Path("absent.yaml"))
			require.Contains(t, h.Must("run", "--", "true").Stderr, "Nothing will push the result")
			dispatched := rig.JSON[api.Dispatched](h, "run", "--", "echo", "only here")
			require.False(t, dispatched.Pushed)
			h.Done(dispatched.ID)
			require.Contains(t, h.Must("inbox").Stdout, "│ only here")
		},
		"an edit applies to a task that is running": func(t *testing.T, h *rig.Home) {
			h = ownConfig(h, "")
			latch := h.Latch()
			id := h.Run("--shell", latch.Wait())
			h.Configure("  - command: " + h.Recorder("added"))
			latch.Open()
			h.Done(id)
			require.Len(t, rig.Recorded[task.Notice](h, "added"), 1)
		},
		"a fault is named with its file, and nothing starts": func(t *testing.T, h *rig.Home) {
			for text, fault := range map[string]string{"notfy: []": "notfy", "wake: {budget: many}": "wake.budget", "report: [": "not valid YAML", "report: claud": "unknown agent"} {
				h := ownConfig(h, text)
				result := h.Starter("run", "--", "touch", "ran")
				require.Equal(t, 64, result.Code)
				require.Empty(t, result.Stdout)
				require.Contains(t, result.Stderr, h.Config)
				require.Contains(t, result.Stderr, fault)
			}
			require.False(t, h.Exists("ran"))
		},
		"a slow channel is sent to once, and delays no other": func(t *testing.T, h *rig.Home) {
			slow := h.Latch()
			h = ownConfig(h, "  - name: slow\n    command: "+rig.Sh(h.Record("slow")+"; "+slow.Wait()))
			id := h.Run("--", "echo", "hello")
			h.Notice(id, task.NoticeResult)
			rig.Eventually(t, "an ordinary activity to take the send over", func() bool {
				return strings.Contains(h.History(id), `"rouse.Notify"`)
			})
			slow.Open()
			require.Empty(t, h.Done(id).Undelivered())
			require.Len(t, rig.Recorded[task.Notice](h, "slow"), 1)
		},
		"a channel that fails is tried again under the same ID, and delays no other": func(t *testing.T, h *rig.Home) {
			h = ownConfig(h, "  - name: flaky\n    command: "+rig.Sh(fmt.Sprintf("%s; test -e %s/mended", h.Record("flaky"), h.Work)))
			id := h.Run("--", "echo", "hello")
			notice := h.Notice(id, task.NoticeResult)
			h.Await(id, "failing", func(t task.Task) bool { return len(t.Undelivered()) > 0 })
			require.Contains(t, h.Must("show", string(id)).Stdout, "has not reached flaky yet")
			h.Write("mended", "")
			require.Empty(t, h.Done(id).Undelivered())
			tries := rig.Recorded[task.Notice](h, "flaky")
			require.GreaterOrEqual(t, len(tries), 2)
			for _, try := range tries {
				require.Equal(t, notice.ID, try.ID)
			}
			require.Len(t, h.Notices(id), 1)
		},
	})
}

func TestConfigThatBreaksLosesNoNotice(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	var latches []rig.Latch
	var ids []task.ID
	for range 4 {
		latches = append(latches, h.Latch())
		ids = append(ids, h.Run("--shell", latches[len(ids)].Wait()+"; echo done"))
	}
	for i, breakIt := range []func(){
		func() { h.WriteConfig("notify: [oops") },
		h.KillWorker,
		func() { h.WriteConfig("notify: [url: half-typed]") },
		func() { require.NoError(t, os.Remove(h.Config)) },
	} {
		breakIt()
		h.Starter("daemon", "status")
		latches[i].Open()
		require.Equal(t, "done", h.Notice(ids[i], task.NoticeResult).Task.Tail)
	}
}

func TestStatusNamesABadChannel(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.WriteConfig("notify: [url: nowhere]")
	h.Must("daemon", "start")
	require.Contains(t, strings.Join(rig.JSON[api.StatusReply](h, "daemon", "status").Problems, "\n"), "must start with a service's name")
}

func TestRetentionKeepsWhatIsUnread(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("retention: 1s")
	unread := h.Done(h.Run("--notify", "inbox", "--", "true"))
	pushed := h.Done(h.Run("--", "echo", "its end"))
	waiting := h.Done(h.Run("--apply", "true", "--", "true"))
	h.Must("show", string(waiting.ID))
	read := h.Done(h.Run("--", "true"))
	h.Must("show", string(read.ID))
	rig.Eventually(t, "the read task to expire", func() bool { return len(rig.JSON[[]task.Task](h, "list")) < 4 })
	require.Equal(t, 66, h.Starter("show", string(read.ID)).Code)
	require.NoFileExists(t, read.Log)
	require.Len(t, rig.JSON[[]task.Task](h, "inbox"), 3)

	rig.Eventually(t, "the log of the pushed result to expire", func() bool { return !h.Exists(pushed.Log) })
	require.Contains(t, h.Starter("logs", string(pushed.ID)).Stderr, "has expired")
	require.Equal(t, "its end", rig.JSON[task.Task](h, "show", string(pushed.ID)).Tail)
	require.FileExists(t, unread.Log)
}
