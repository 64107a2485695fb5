package jobs

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func inInbox(h *rig.Home, id task.ID) bool {
	return slices.ContainsFunc(rig.JSON[[]task.Task](h, "inbox"), func(t task.Task) bool { return t.ID == id })
}

func TestCommands(t *testing.T) {
	t.Parallel()
	cases(t, rig.New(t), map[string]func(*testing.T, *rig.Home){
		"an edit just after run makes the result advisory, naming the file": func(t *testing.T, h *rig.Home) {
			h.Repo(map[string]string{"src/auth.go": "package auth"})
			require.Equal(t, envelope.Applicable, h.Outcome("--", "true").Task.Verdict.Class)
			latch := h.Latch()
			id := h.Run("--shell", latch.Wait())
			h.Write("src/auth.go", "package authz")
			latch.Open()
			notice := h.Notice(id, task.NoticeResult)
			require.Equal(t, envelope.Advisory, notice.Task.Verdict.Class)
			require.Equal(t, []string{"src/auth.go changed"}, notice.Task.Verdict.Reasons)
			require.Contains(t, notice.Text, "src/auth.go changed")
		},
		"the JSON has the documented shape, without the parts that do not apply yet": func(t *testing.T, h *rig.Home) {
			latch := h.Latch()
			started := rig.JSON[map[string]json.RawMessage](h, "run", "--title", "tests", "--shell", latch.Wait()+"; echo ok")
			for _, key := range []string{"outcome", "tail", "verdict", "apply", "wake", "report"} {
				require.NotContains(t, started, key)
			}
			latch.Open()
			ended := rig.JSON[map[string]json.RawMessage](h, "wait", strings.Trim(string(started["id"]), `"`))
			for _, key := range []string{"id", "title", "argv", "dir", "log", "state", "outcome", "tail"} {
				require.Contains(t, ended, key)
			}
			require.Regexp(t, `^\{\s*"class": ?"applicable",\s*"reasons": ?\[\],\s*"checked": ?\[\],\s*"as_of": ?"[^"]+"\s*\}$`, string(ended["verdict"]))
		},
		"a result is unread until it is shown": func(t *testing.T, h *rig.Home) {
			id := h.Done(h.Run("--", "true")).ID
			require.True(t, inInbox(h, id))
			require.True(t, inInbox(h, id), "listing reads nothing")
			h.Must("show", string(id))
			require.False(t, inInbox(h, id))

			waited := rig.JSON[task.Task](h, "run", "--wait", "--", "true").ID
			h.Done(waited)
			require.False(t, inInbox(h, waited))
			require.Len(t, h.Notices(waited), 1)
		},
		"an ID may be shortened while it is unique": func(t *testing.T, h *rig.Home) {
			for _, id := range []string{"Build", "Build-a1", "Build-b1"} {
				h.Run("--id", id, "--", "true")
			}
			require.EqualValues(t, "Build-a1", rig.JSON[task.Task](h, "show", "Build-a").ID)
			require.EqualValues(t, "Build", rig.JSON[task.Task](h, "show", "Build").ID)
			ambiguous := h.Starter("show", "Build-")
			require.Equal(t, 64, ambiguous.Code)
			require.Contains(t, ambiguous.Stderr, "Build-a1 and Build-b1")
			require.Equal(t, 66, h.Starter("wait", "Bz").Code)
			require.Contains(t, h.Must("__complete", "show", "").Stdout, "Build-a1\t")
		},
		"the same --id starts one job": func(t *testing.T, h *rig.Home) {
			args := []string{"run", "--id", "once", "--shell", "echo ran >> runs"}
			h.Must(args...)
			require.True(t, rig.JSON[api.Dispatched](h, args...).Existing)
			h.Done("once")
			require.Contains(t, h.Must(args...).Stderr, "not started again")
			require.Contains(t, h.Starter("run", "--id", "once", "--", "false").Stderr, "taken by another request")
			require.Equal(t, "ran\n", h.Read("runs"))
		},
		"wait on several gives the first failure's code": func(t *testing.T, h *rig.Home) {
			ids := []string{string(h.Run("--", "true")), string(h.Run("--shell", "exit 4")), string(h.Run("--shell", "exit 9"))}
			require.Equal(t, 4, h.Starter(append([]string{"wait"}, ids...)...).Code)
			require.Len(t, rig.JSON[[]task.Task](h, append([]string{"wait"}, ids...)...), 3)
		},
		"a wait that gives up leaves the job running": func(t *testing.T, h *rig.Home) {
			latch := h.Latch()
			id := h.Run("--shell", latch.Wait())
			require.Equal(t, 75, h.Starter("wait", "--timeout", "50ms", string(id)).Code)
			latch.Open()
			require.Zero(t, h.Starter("wait", string(id)).Code)
		},
		"list filters": func(t *testing.T, h *rig.Home) {
			h.Done(h.Run("--session", "lister", "--", "true"))
			failed := h.Done(h.Run("--session", "lister", "--", "false"))
			require.Len(t, rig.JSON[[]task.Task](h, "list", "--session", "lister"), 2)
			for _, filter := range [][]string{{"--outcome", "failed"}, {"-n", "1"}} {
				listed := rig.JSON[[]task.Task](h, append([]string{"list", "--session", "lister"}, filter...)...)
				require.Len(t, listed, 1)
				require.Equal(t, failed.ID, listed[0].ID)
			}
			require.Equal(t, "[]\n", h.Must("list", "--json", "--session", "lister", "--state", "running").Stdout)
		},
		"rerun is a new task with a fresh baseline": func(t *testing.T, h *rig.Home) {
			h.Repo(map[string]string{"input": "one"})
			first := h.Outcome("--why", "what is in it?", "--", "cat", "input").Task
			h.Write("input", "two")
			second := rig.JSON[task.Task](h, "rerun", "--wait", string(first.ID))
			require.NotEqual(t, first.ID, second.ID)
			require.Equal(t, []string{"two", "what is in it?", "applicable"}, []string{second.Tail, second.Why, string(second.Verdict.Class)})
		},
		"redeliver judges again and runs nothing": func(t *testing.T, h *rig.Home) {
			h.Repo(map[string]string{"input": "one"})
			id := h.Done(h.Run("--shell", "echo ran >> "+h.Work+".runs; cat input")).ID
			h.Must("show", string(id))
			h.Write("input", "two")
			h.Must("redeliver", string(id))
			h.Done(id)
			notices := h.Notices(id)
			require.Len(t, notices, 2)
			require.NotEqual(t, notices[0].ID, notices[1].ID)
			require.Regexp(t, "input changed\nProject: .*\n\none", notices[1].Text)
			require.True(t, inInbox(h, id))
			require.Equal(t, "ran\n", h.Read(h.Work+".runs"))
		},
		"bad input is refused with its cause": func(t *testing.T, h *rig.Home) {
			for cause, args := range map[string][]string{
				"no command":         {"run"},
				"not a duration":     {"run", "--timeout", "soon", "--", "true"},
				"not a task ID":      {"run", "--id", "../x", "--", "true"},
				"not a directory":    {"run", "--dir", "nowhere", "--", "true"},
				`no channel "phone"`: {"run", "--notify", "phone", "--", "true"},
				"over the limit":     {"run", "--why", strings.Repeat("x", 20_000), "--", "true"},
				"no session to wake": {"run", "--wake", "--", "true"},
				"give the ID":        {"show"},
				"there is no state":  {"list", "--state", "finished"},
				"unknown command":    {"daemon", "restart"},
				"unknown flag":       {"list", "--colour"},
			} {
				result := h.Starter(args...)
				require.Equal(t, 64, result.Code, cause)
				require.Contains(t, result.Stderr, cause)
				require.Empty(t, result.Stdout)
			}
		},
	})
}
