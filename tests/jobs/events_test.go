package jobs

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func noticeKinds(h *rig.Home, id task.ID) []task.NoticeKind {
	var kinds []task.NoticeKind
	for _, notice := range h.Notices(id) {
		kinds = append(kinds, notice.Kind)
	}
	return kinds
}

func wakesOf(h *rig.Home, id task.ID) []string {
	var texts []string
	for _, wake := range rig.Recorded[struct{ Text string }](h, "wakes") {
		if strings.Contains(wake.Text, string(id)) {
			texts = append(texts, wake.Text)
		}
	}
	return texts
}

func awaitWakes(h *rig.Home, id task.ID, count int) []string {
	h.T.Helper()
	rig.Eventually(h.T, "a wake", func() bool { return len(wakesOf(h, id)) >= count })
	return wakesOf(h, id)
}

func homeWithAnAgent(t *testing.T) *rig.Home {
	t.Helper()
	h := rig.New(t)
	h.Configure("wake:\n  command: " + h.Recorder("wakes"))
	h.Must("daemon", "start")
	return h
}

func TestAJobSpeaksUp(t *testing.T) {
	t.Parallel()
	cases(t, homeWithAnAgent(t).With("DEPLOY_TOKEN=made-up-6f1c09be77"), map[string]func(*testing.T, *rig.Home){
		"the first match gives one notice and one wake, and the job goes on": func(t *testing.T, h *rig.Home) {
			more, end := h.Latch(), h.Latch()
			id := h.Run("--session", "match", "--title", "server", "--wake-on", `^ready on \d+`, "--shell",
				`printf 'key %s\n\033[32mready\033[0m on 8080\nafter it\n' $DEPLOY_TOKEN; `+more.Wait()+"; echo ready on 9090; seq 100; "+end.Wait())
			notice := h.Notice(id, task.NoticeMatched)
			require.Nil(t, notice.Task.Outcome)
			require.Contains(t, rig.Untagged(notice.Text), "key [masked]\nready on 8080\nafter it")
			wake := awaitWakes(h, id, 1)[0]
			require.NotContains(t, wake, "8080")
			require.NotContains(t, wake, "has ended")

			more.Open()
			h.Must("wait", string(id), "--for", "^100$")
			shown := h.Must("show", string(id)).Stdout
			require.Contains(t, shown, "ready on 8080", "the match is shown, though the job has printed much since")
			require.Contains(t, shown, "99\n100")
			end.Open()
			awaitWakes(h, id, 2)
			require.Contains(t, h.With("ROUSE_SESSION=match").Must("show", string(id)).Stdout, "---\nready on 8080\n---")
			require.True(t, strings.HasSuffix(h.Done(id).Tail, "100"))
			require.Equal(t, []task.NoticeKind{task.NoticeMatched, task.NoticeResult}, noticeKinds(h, id))
			require.Len(t, wakesOf(h, id), 2)
		},
		"a match in a job's last breath comes before its result": func(t *testing.T, h *rig.Home) {
			for range 5 {
				id := h.Run("--wake-on", "Traceback", "--shell", "printf Traceback; exit 1")
				h.Done(id)
				require.Equal(t, []task.NoticeKind{task.NoticeMatched, task.NoticeResult}, noticeKinds(h, id))
			}
		},
		"a line from after the job's end is no match": func(t *testing.T, h *rig.Home) {
			latch := h.Latch()
			id := h.Run("--wake-on", "ready", "--shell", "("+latch.Wait()+"; echo ready; : > printed) &")
			h.Done(id)
			latch.Open()
			rig.Eventually(t, "the line", func() bool { return h.Exists("printed") })
			require.Equal(t, []task.NoticeKind{task.NoticeResult}, noticeKinds(h, id))
		},
		"a match that the log's cap has cut out is still shown": func(t *testing.T, h *rig.Home) {
			h = h.With("ROUSE_CONFIG=" + h.Write("small.yaml", h.Read(h.Config)+"log_cap: 64KiB\n"))
			id := h.Run("--wake-on", "needle", "--shell", "seq 50000; echo a needle; seq 500000")
			require.Contains(t, h.Notice(id, task.NoticeMatched).Text, "\na needle")
		},
		"the human and the agent hear of a prompt, and then of a match": func(t *testing.T, h *rig.Home) {
			answer := h.Latch()
			id := h.Run("--session", "prompt", "--stall", "1s", "--wake-on", "installed", "--shell", "printf 'Proceed? [y/N] '; "+answer.Wait()+"; echo installed; "+h.Latch().Wait())
			notice := h.Notice(id, task.NoticeStalled)
			require.Contains(t, notice.Text, "Proceed? [y/N]")
			require.True(t, notice.Task.Events[0].Prompt)
			awaitWakes(h, id, 1)
			answer.Open()
			h.Notice(id, task.NoticeMatched)
			awaitWakes(h, id, 2)
		},
		"a stall is reported by default, and 0 turns that off": func(t *testing.T, h *rig.Home) {
			require.Equal(t, task.DefaultStall, h.Done(h.Run("--", "true")).StallOrDefault())
			require.Zero(t, h.Done(h.Run("--stall", "0", "--", "true")).StallOrDefault())
		},
		"MCP takes a pattern too": func(t *testing.T, h *rig.Home) {
			text, failed := connect(t, h)("run", map[string]any{"id": "by-mcp", "dir": h.Work, "shell": true, "argv": []string{"echo ready; " + h.Latch().Wait()}, "wake_on": "ready"})
			require.False(t, failed, text)
			h.Notice("by-mcp", task.NoticeMatched)
			requireRefusal(t, h.Starter("run", "--wake-on", "(?=ready)", "--", "true"), "RE2")
		},
	})
}

func TestAMatchIsReportedOnceWhateverBecomesOfTheWorker(t *testing.T) {
	t.Parallel()
	h := homeWithAnAgent(t)
	ready, end := h.Latch(), h.Latch()
	id := h.Run("--session", "s", "--wake-on", "ready", "--shell", ready.Wait()+"; echo ready; "+end.Wait())
	ready.Reached()
	h.Must("daemon", "stop")
	ready.Open()
	// Nothing here starts a worker, so the supervisor must.
	h.Notice(id, task.NoticeMatched)
	awaitWakes(h, id, 1)
	h.Must("daemon", "stop")
	h.Must("daemon", "start")
	h.KillWorker()
	end.Open()
	awaitWakes(h, id, 2)
	h.With("ROUSE_SESSION=s").Must("wait", string(id))
	h.Done(id)
	require.Equal(t, []task.NoticeKind{task.NoticeMatched, task.NoticeResult}, noticeKinds(h, id))
	require.Len(t, wakesOf(h, id), 2)
}
