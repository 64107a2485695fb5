//go:build outside

package cluster

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func succeed(t *testing.T, h *rig.Home, name string, args ...string) string {
	t.Helper()
	result := h.Finish(h.Program(name, args...))
	require.Zero(t, result.Code, "%s %v\n%s%s", name, args, result.Stdout, result.Stderr)
	return result.Stdout
}

// The commands are those of docs/contract.md.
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

	t.Run("the TypeScript SDK", func(t *testing.T) {
		h := home.For(t)
		var ended task.Task
		require.NoError(t, json.Unmarshal([]byte(typeScript(t, h, "workflow.ts")), &ended))
		require.Equal(t, task.Succeeded, ended.Outcome.Kind, ended.Account())
		require.JSONEq(t, `{"words": 4}`, ended.Result)
		require.Contains(t, h.Notice(ended.ID, task.NoticeResult).Text, `"words": 4`)
	})
}

// typeScript runs a file of examples/typescript, and returns what it printed.
func typeScript(t *testing.T, h *rig.Home, file string) string {
	t.Helper()
	h = h.For(t)
	require.NoError(t, os.CopyFS(h.Work, os.DirFS(filepath.Join(rig.Root(), "examples", "typescript"))))
	require.NoError(t, os.Symlink(tool(t, "cluster/typescript/node_modules"), filepath.Join(h.Work, "node_modules")))
	node, err := exec.LookPath("node")
	require.NoError(t, err)
	return succeed(t, h, node, "--import", "tsx", file)
}

func TestTheTypeScriptAssistant(t *testing.T) {
	t.Parallel()
	c, apply := devServer(t), "http://127.0.0.1:"+freePorts(t, 1)[0]+"/apply"
	config := func(queues string) string {
		return fmt.Sprintf("api: {tokens: [%q]}\nfleet: {queues: [%s], addresses: [%q], apply_token: %q}\nnotify: []\n", token, queues, apply, applyToken)
	}
	on := func(r *replica) *rig.Home {
		return c.home(t, "ROUSE_URL="+r.url, "ROUSE_TOKEN="+token, "APPLY_URL="+apply, "APPLY_TOKEN="+applyToken)
	}
	replicas := c.replicas(t, 2, config("app")+"store: "+postgrestest.Start(t).NewDatabase(t))
	lone := c.replicas(t, 1, config(""))[0]
	for _, r := range []*replica{replicas[0], lone} {
		played := typeScript(t, on(r), "assistant.test.ts")
		for _, scenario := range []string{"switch", "undo", "scroll", "ask again"} {
			require.Regexp(t, `(?m)^\s*(ok \d+ -|✔) `+scenario+":", played)
		}
	}
	require.Regexp(t, "^advisory: .*text.*\nDEAR MADAM\n$", typeScript(t, on(lone), "main.ts"))
}
