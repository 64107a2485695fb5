package jobs

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestARunningJob(t *testing.T) {
	t.Parallel()
	h := rig.New(t).With("DEPLOY_TOKEN=made-up-6f1c09be77")
	h.Must("daemon", "start")
	cases(t, h, map[string]func(*testing.T, *rig.Home){
		"wait --for sees a line with colour and no newline, also an earlier one": func(t *testing.T, h *rig.Home) {
			id := string(h.Run("--shell", `echo using $DEPLOY_TOKEN; printf 'Listen\033[1ming'; sleep 0.2; printf ' on 8080'; `+h.Latch().Wait()))
			for range 2 {
				got := rig.JSON[client.Sighting](h, "wait", id, "--for", `^Listening on \d+$`)
				require.True(t, got.Matched)
				require.Equal(t, "using [masked]\nListening on 8080", rig.Untagged(got.Lines))
				require.Equal(t, task.Running, got.State)
			}
			require.Equal(t, 75, h.Starter("wait", id, "--for", "never", "--timeout", "200ms").Code)
			requireRefusal(t, h.Starter("wait", id, "--for", "ready("), "missing closing )")
			requireRefusal(t, h.Starter("wait", id, "--for", ""), "empty")
		},
		"wait --for ends with the job": func(t *testing.T, h *rig.Home) {
			failed := string(h.Run("--shell", "seq 100000; echo port in use; exit 3"))
			got := h.Starter("wait", failed, "--for", "ready")
			require.Equal(t, 3, got.Code)
			require.Contains(t, got.Stdout, "port in use")
			require.Contains(t, h.Must("wait", failed, "--for", "^500$").Stdout, "499\n500\n501")
			require.Equal(t, 1, h.Starter("wait", string(h.Run("--", "true")), "--for", "ready").Code)
		},
		"wait --for reads the job's own log, but not an earlier run's lines": func(t *testing.T, h *rig.Home) {
			h.Write("server.log", "ready on 1\n")
			latch := h.Latch()
			id := string(h.Run("--tail-file", "server.log", "--shell", latch.Wait()+"; echo ready on 2 >> server.log; "+h.Latch().Wait()))
			latch.Reached()
			require.Equal(t, 75, h.Starter("wait", id, "--for", "ready", "--timeout", "300ms").Code)
			latch.Open()
			require.Contains(t, h.Must("wait", id, "--for", "ready").Stdout, "ready on 2")
			require.Contains(t, h.Must("show", id).Stdout, "ready on 2")
		},
		"show gives the output so far, and how long it took last time": func(t *testing.T, h *rig.Home) {
			latch := h.Latch()
			line := `printf '10%%\r50%% with %s\n' $DEPLOY_TOKEN; [ ! -e again ] || { ` + latch.Wait() + "; }"
			first := h.Done(h.Run("--shell", line))
			h.Done(h.Run("--", "true"))
			h.Write("again", "")
			id := string(h.Run("--shell", line))
			h.Must("wait", id, "--for", "50%")
			h.Await(task.ID(id), "running", func(t task.Task) bool { return t.State == task.Running })
			shown := h.Must("show", id).Stdout
			require.Contains(t, rig.Untagged(shown), "---\n50% with [masked]\n---")
			require.Contains(t, shown, "Last time it took "+first.Outcome.Elapsed().String()+", and succeeded.")
			require.Equal(t, first.ID, rig.JSON[client.Shown](h, "show", id).LastRun.ID)

			call := connect(t, h)
			text, _ := call("show", map[string]any{"id": id})
			require.Contains(t, text, "Last time it took")
			text, _ = call("wait", map[string]any{"id": id, "for": "^50"})
			require.Contains(t, rig.Untagged(text), "50% with [masked]")
			text, _ = call("wait", map[string]any{"id": id, "for": "never", "timeout": "100ms"})
			require.Contains(t, text, "No line")
		},
	})
}

func TestWaitForALineOutlastsTheWorker(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	latch := h.Latch()
	id := h.Run("--shell", latch.Wait()+"; echo ready; "+h.Latch().Wait())
	var printed strings.Builder
	wait := h.Command("wait", string(id), "--for", "ready")
	wait.Stdout, wait.Stderr = &printed, &printed
	require.NoError(t, wait.Start())
	latch.Reached()
	// By the end of a second wait, the first has long been under way.
	require.Equal(t, 75, h.Starter("wait", string(id), "--for", "ready", "--timeout", "500ms").Code)
	h.KillWorker()
	latch.Open()
	require.NoError(t, wait.Wait(), &printed)
	require.Contains(t, printed.String(), "\nready\n")
}
