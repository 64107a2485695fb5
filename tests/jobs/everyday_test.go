package jobs

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestEverydayCommands(t *testing.T) {
	t.Parallel()
	home := rig.New(t)

	t.Run("last is the caller's own", func(t *testing.T) {
		h := home.For(t)
		require.Equal(t, 66, h.Starter("show", "last").Code)
		first := h.Run("--session", "one", "--", "true")
		require.Equal(t, first, rig.JSON[task.Task](h, "wait", "last").ID, "a person with no task gets the newest of all")
		h.Run("--id", "lastly", "--", "true")
		mine, theirs := h.Run("--", "echo", "mine"), h.Run("--session", "two", "--", "echo", "theirs")
		require.Equal(t, mine, rig.JSON[task.Task](h, "wait", "last").ID)
		require.Equal(t, first, rig.JSON[task.Task](h, "show", "--session", "one", "last").ID)
		require.Equal(t, 66, h.Starter("cancel", "--session", "three", "last").Code)
		two := h.With("ROUSE_SESSION=two")
		require.Equal(t, "theirs\n", two.Must("logs", "-f", "last").Stdout)
		require.Equal(t, []task.ID{theirs}, h.Done(two.Run("--after", "last", "--", "true")).After)
		require.Equal(t, "true", rig.JSON[task.Task](two, "rerun", "last").Title)
		h.Run("--id", "last", "--", "true")
		h.Run("--", "true")
		require.EqualValues(t, "last", rig.JSON[task.Task](h, "show", "last").ID, "a task's own ID comes first")
	})

	t.Run("the project is named", func(t *testing.T) {
		h := home.For(t)
		h.Repo(map[string]string{"api/a": "", "api-old/a": "", "api/v2/a": ""})
		ids, work := map[string]task.ID{}, filepath.Base(h.Work)
		for _, dir := range []string{"api", "api-old", "api/v2"} {
			ids[dir] = h.Done(h.Run("--dir", dir, "--", "true")).ID
			require.Contains(t, h.Notice(ids[dir], task.NoticeResult).Text, "\nProject: "+work+"/"+dir+"\n")
			require.Regexp(t, fmt.Sprintf("%s .* %s/%s  succeeded", ids[dir], work, dir), h.Must("inbox").Stdout)
			require.Contains(t, h.Must("show", string(ids[dir])).Stdout, "\nProject: "+work+"/"+dir+"\n")
		}
		require.Regexp(t, fmt.Sprintf(`^ID .* DURATION +PROJECT +TITLE\n%s .* \d+m?s +work\d+/api/v2 +true\n%s .* work\d+/api +true\n$`, ids["api/v2"], ids["api"]),
			h.Must("list", "--dir", "api", "--since", "1d").Stdout)
	})

	t.Run("logs -n", func(t *testing.T) {
		h := home.For(t)
		latch := h.Latch()
		id := string(h.With("API_TOKEN=made-up-token-12345").Run("--shell", "--", `seq 200000; echo "$API_TOKEN"; `+latch.Wait()+"; printf unended"))
		h.Must("wait", id, "--for", "made-up|masked")
		require.Equal(t, "200000\n[masked]\n", rig.Untagged(h.Must("logs", "-n", "2", id).Stdout))
		latch.Open()
		require.True(t, strings.HasSuffix(rig.Untagged(h.Must("logs", "-f", "-n", "2", id).Stdout), "[masked]\nunended"))
		for lines, want := range map[string]int{"0": 0, "1": len("unended"), "50002": 50000*len("150001\n") + len("[masked:0000]\nunended"), "999999": len(h.Must("logs", id).Stdout)} {
			require.Len(t, h.Must("logs", "-n", lines, id).Stdout, want, lines)
		}
		require.Equal(t, 64, h.Starter("logs", "-n", "-1", id).Code)
	})

	t.Run("several IDs", func(t *testing.T) {
		h := home.For(t)
		one, two := h.Run("--shell", "--", h.Latch().Wait()), h.Run("--shell", "--", h.Latch().Wait())
		cancelled := h.Starter("cancel", "--json", string(one), "no-such-task", string(two))
		require.Equal(t, 66, cancelled.Code)
		require.Contains(t, cancelled.Stderr, "no-such-task")
		var steered []api.Steered
		require.NoError(t, json.Unmarshal([]byte(cancelled.Stdout), &steered))
		require.Len(t, steered, 2)
		require.Equal(t, task.Cancelled, h.Done(two).Outcome.Kind, "a wrong ID does not keep the later ones running")

		one, two = h.Done(h.Run("--", "true")).ID, h.Done(h.Run("--", "true")).ID
		h.Must("dismiss", string(one), string(two))
		require.NotRegexp(t, string(one+"|"+two), h.Must("inbox").Stdout)
	})
}

func TestACommandSaysWhenTheWorkerIsSilent(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	id := h.Done(h.Run("--", "true")).ID
	worker := h.WorkerPID()
	require.NoError(t, syscall.Kill(worker, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(worker, syscall.SIGCONT) }()

	said, err := os.Create(h.Path("said"))
	require.NoError(t, err)
	defer said.Close()
	list := h.Command("list")
	list.Stdout, list.Stderr = said, said
	require.NoError(t, list.Start())
	rig.Eventually(t, "the remark", func() bool { return strings.Contains(h.Read(said.Name()), "The worker is not answering") })
	require.NoError(t, syscall.Kill(worker, syscall.SIGCONT))
	require.NoError(t, list.Wait())
	require.Contains(t, h.Read(said.Name()), id)
}
