//go:build outside

package cluster

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func succeed(t *testing.T, h *rig.Home, name string, args ...string) string {
	t.Helper()
	result := h.Finish(h.Program(name, args...))
	require.Zero(t, result.Code, "%s %v\n%s%s", name, args, result.Stdout, result.Stderr)
	return result.Stdout
}

// The commands are those of docs/product/temporal.md.
func TestTemporalsOwnClients(t *testing.T) {
	t.Parallel()
	home := devServer(t).home(t, "ROUSE_TASK_QUEUE=rouse")
	home.Configure("fleet:\n  allow: ['*']")
	serve(t, home)

	t.Run("the CLI", func(t *testing.T) {
		h := home.For(t)
		workflow := func(args ...string) string {
			return succeed(t, h, tool(t, "temporal/bin/temporal"), append([]string{"workflow"}, append(args, "--output", "json")...)...)
		}
		start := func(id, input string) {
			workflow("start", "--type", "rouse.Task", "--task-queue", "rouse", "--workflow-id", "rouse-"+id, "--input", input)
		}
		result := func(id string) (ended task.Task, raw json.RawMessage) {
			var reply struct{ Result json.RawMessage }
			require.NoError(t, json.Unmarshal([]byte(workflow("result", "--workflow-id", "rouse-"+id)), &reply))
			require.NoError(t, json.Unmarshal(reply.Result, &ended))
			return ended, reply.Result
		}
		start("hello", `{"argv": ["echo", "hello"]}`)
		ended, _ := result("hello")
		require.Equal(t, "succeeded (exit 0): echo hello [not checked]", ended.Headline())
		require.Equal(t, "hello", ended.Tail)
		require.Equal(t, "hello", h.Notice("hello", task.NoticeResult).Task.Tail)

		latch := h.Latch()
		start("long", `{"shell": true, "argv": [`+quoted(latch.Wait())+`]}`)
		latch.Reached()
		require.Regexp(t, `"state":\s*"running"`, workflow("query", "--workflow-id", "rouse-long", "--name", "task"))
		workflow("signal", "--workflow-id", "rouse-long", "--name", "cancel")
		ended, _ = result("long")
		require.Equal(t, task.Cancelled, ended.Outcome.Kind)

		h.Write("version", "1")
		start("held", `{"dir": `+quoted(h.Work)+`, "argv": ["cp", "/dev/null", "version"], "contract": {"probe": ["cat version"]}, "delivery": {"apply": "touch applied"}}`)
		ended, record := result("held")
		require.True(t, ended.AwaitsDecision(), ended.Account())
		require.False(t, h.Exists("applied"))
		shown, err := json.Marshal(ended.Verdict.Acceptance())
		require.NoError(t, err)
		workflow("signal-with-start", "--type", "rouse.Task", "--task-queue", "rouse", "--workflow-id", "rouse-held",
			"--input", string(record), "--signal-name", "accept", "--signal-input", string(shown))
		ended, _ = result("held")
		require.Equal(t, task.ApplyApplied, ended.Apply.State, ended.Account())
		require.True(t, h.Exists("applied"))
	})
}

func TestAPythonWorkflowAsTheJob(t *testing.T) {
	t.Parallel()
	c := devServer(t)
	r := c.replicas(t, 1, fmt.Sprintf("api: {tokens: [%q]}\nnotify: []\n", token))[0]
	h := c.home(t, "ROUSE_URL="+r.url, "ROUSE_TOKEN="+token, "PYTHONDONTWRITEBYTECODE=1", "PYTHONPATH="+filepath.Join(rig.Root(), "sdk", "python", "src"))
	require.Equal(t, "3\n", succeed(t, h, tool(t, "sdk/env/bin/python"), filepath.Join(rig.Root(), "examples", "temporal-python", "main.py")))
}
