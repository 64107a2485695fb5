package service

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestStarterUsesAService(t *testing.T) {
	t.Parallel()
	s := serve(t, fmt.Sprintf("api: {tokens: [%s]}\nfleet: {allow: ['*']}", token))
	h := rig.New(t).With("ROUSE_URL="+s.url+"/", "ROUSE_TOKEN="+token)

	failed := h.Starter("run", "--wait", "--shell", "--", "echo far away; exit 3")
	require.Equal(t, 3, failed.Code, failed.Stderr)
	require.Contains(t, failed.Stdout, "far away")

	h.Must("session", "set", "s", "version=1")
	latch := h.Latch()
	for _, id := range []string{"kept", "dropped"} {
		h.Must("run", "--id", id, "--owner", "ada", "--session", "s", "--depends", "version", "--target", id, "--apply", "touch "+s.Path(id), "--shell", "--", latch.Wait())
	}
	latch.Reached()
	require.Contains(t, h.Must("show", "kep").Stdout, "kept")
	h.Must("session", "set", "s", "version=2")
	latch.Open()
	require.Contains(t, h.Must("wait", "kept", "dropped").Stdout, "advisory")
	require.Len(t, rig.JSON[[]task.Task](h, "inbox", "--owner", "ada"), 2)
	require.Len(t, rig.JSON[[]task.Task](h, "list"), 3)
	h.Must("accept", "kept")
	h.Must("dismiss", "drop")
	require.FileExists(t, s.Path("kept"))
	require.NoFileExists(t, s.Path("dropped"))
	h.Must("inbox", "--owner", "ada", "--clear")
	require.Empty(t, rig.JSON[[]task.Task](h, "inbox", "--owner", "ada"))

	slow := h.Run("--shell", "--", h.Latch().Wait())
	require.Equal(t, task.Cancelled, rig.JSON[task.Task](h, "cancel", string(slow)).Outcome.Kind)

	for want, result := range map[string]rig.Result{
		"unset ROUSE_URL":     h.Starter("logs", "kept"),
		"add --owner":         h.Starter("inbox", "--clear"),
		"--owner is empty":    h.Starter("list", "--owner", ""),
		"whole path":          h.Starter("run", "--dir", ".", "--", "true"),
		"refuses ROUSE_TOKEN": h.With("ROUSE_TOKEN=" + strings.ToUpper(token)).Starter("list"),
		"needs ROUSE_TOKEN":   h.With("ROUSE_TOKEN=").Starter("list"),
		"not an http":         h.With("ROUSE_URL=localhost").Starter("list"),
	} {
		require.Equal(t, 64, result.Code, want)
		require.Contains(t, result.Stderr, want)
	}
	s.Must("daemon", "stop")
	require.Equal(t, 69, h.Starter("list").Code)
	require.NoDirExists(t, h.State, "nothing may fall back to this machine's worker")
}
