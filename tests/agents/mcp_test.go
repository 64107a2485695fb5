package agents

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

type args = map[string]any

// mcpUser calls `starter mcp` through the SDK's client.
type mcpUser struct {
	*rig.Home
	session *sdk.ClientSession
}

func connect(h *rig.Home) mcpUser {
	t := h.T
	t.Helper()
	server := h.Command("mcp")
	server.Dir = h.Scratch
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: server, TerminateDuration: rig.Patience}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, session.Close(), "the server must end when its client leaves") })
	return mcpUser{h, session}
}

func (u mcpUser) call(tool string, arguments args, fails bool) string {
	u.T.Helper()
	result, err := u.session.CallTool(u.T.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	require.NoError(u.T, err)
	text := result.Content[0].(*sdk.TextContent).Text
	require.Equal(u.T, fails, result.IsError, "%s %v: %s", tool, arguments, text)
	return text
}

func (u mcpUser) must(tool string, arguments args) string {
	u.T.Helper()
	return u.call(tool, arguments, false)
}

func (u mcpUser) shell(line string, more args) task.ID {
	u.T.Helper()
	id := task.NewID()
	more["id"], more["argv"], more["shell"], more["dir"] = id, []string{line}, true, u.Work
	assert.Contains(u.T, u.must("run", more), "Started task "+string(id))
	return id
}

func TestMCP(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	for name, test := range map[string]func(mcpUser){
		"run is never marked safe":          toolHints,
		"run is brief, and lists the rest":  briefListing,
		"a job gets its directory and env":  dirAndEnv,
		"bad arguments start nothing":       badArguments,
		"the contract is that of the CLI":   contract,
		"wait has a limit":                  waitAndCancel,
		"output is fenced, masked, bounded": boundedOutput,
		"a read by the session is its wake": sessionReads,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(connect(h.For(t).With("KEPT=from the server")))
		})
	}
}

func toolHints(u mcpUser) {
	readOnly := map[string]bool{}
	for tool, err := range u.session.Tools(u.T.Context(), nil) {
		require.NoError(u.T, err)
		readOnly[tool.Name] = tool.Annotations.ReadOnlyHint
		assert.Equal(u.T, tool.Name == "run" || tool.Name == "cancel", tool.Annotations.DestructiveHint != nil && *tool.Annotations.DestructiveHint, tool.Name)
	}
	assert.Equal(u.T, map[string]bool{"run": false, "cancel": false, "show": false, "wait": false, "logs": false, "inbox": true}, readOnly)
}

func briefListing(u mcpUser) {
	var run []byte
	for tool, err := range u.session.Tools(u.T.Context(), nil) {
		require.NoError(u.T, err)
		if tool.Name == "run" {
			run, err = json.Marshal(tool)
			require.NoError(u.T, err)
		}
	}
	assert.Less(u.T, len(run), 1500)
	assert.Contains(u.T, string(run), "Omit argv to list more arguments")
	assert.NotContains(u.T, string(run), "max_age")
	all := u.call("run", args{"dir": u.Work}, true)
	assert.Contains(u.T, all, "max_age (string): An older result is advisory.")
	assert.NotRegexp(u.T, `(?m)\(\)|: $`, all, "each argument has a type and a description")
}

func dirAndEnv(u mcpUser) {
	id := u.shell(`pwd; echo "$KEPT, $ADDED"`, args{"env": args{"ADDED": "$(not run)"}})
	assert.Contains(u.T, u.must("wait", args{"id": id[:6]}), task.Fence("output", u.Work+"\nfrom the server, $(not run)"))

	u.T.Log("a job with a HOME of its own still reaches the user's channels")
	u.Write(u.Path("user", ".config", "rouse", "config.yaml"), u.Read(u.Config))
	byDefault := connect(u.With("ROUSE_CONFIG="))
	assert.Contains(u.T, u.Notice(byDefault.shell("echo $HOME", args{"env": args{"HOME": u.Work}}), task.NoticeResult).Text, u.Work)
}

func badArguments(u mcpUser) {
	for _, bad := range []struct {
		key   string
		value any
		says  string
	}{
		{"dir", nil, "dir"}, {"dir", "", "absolute"}, {"dir", ".", "absolute"}, {"dir", "~/project", "absolute"},
		{"dir", u.Work + "/gone", "not a directory"},
		{"argv", nil, "argv"}, {"argv", []string{}, "no command"}, {"argv", "true", "argv"}, {"argv", []string{"a\x00b"}, "NUL"},
		{"timeout", "soon", "not a duration"}, {"max_age", "-1s", "not a duration"}, {"timeot", "1s", "timeot"},
		{"env", args{"A=B": "c"}, "not a usable variable"}, {"env", args{"ROUSE_HOME": "/elsewhere"}, "may not set"},
		{"notify", []string{"phone"}, "no channel"}, {"watch", []string{"nothing/*"}, "nothing/*"},
		{"after", []string{"no-such"}, "no-such"}, {"wake", true, "no session"}, {"id", "../up", "ID"}, {"kind", "unheard-of", "unheard-of"},
	} {
		arguments := args{"argv": []string{"touch", u.Work + "/ran"}, "dir": u.Work, bad.key: bad.value}
		if bad.value == nil {
			delete(arguments, bad.key)
		}
		assert.Contains(u.T, u.call("run", arguments, true), bad.says)
	}
	for _, tool := range []string{"show", "wait", "logs", "cancel"} {
		assert.Contains(u.T, u.call(tool, args{"id": "no-such"}, true), "no such task")
		assert.Contains(u.T, u.call(tool, args{"id": ""}, true), "no such task")
	}
	assert.False(u.T, u.Exists("ran"))
}

func contract(u mcpUser) {
	u.Repo(map[string]string{"src/a.go": "one"})
	u.Must("session", "set", "contract", "doc=1", "page=2")
	byMCP := u.Done(u.shell("true", args{
		"title": "t", "why": "w", "timeout": "1h", "stall": "3h", "tail_file": "log", "session": "contract", "notify": []string{"inbox"}, "apply": "true", "target": "x",
		"watch": []string{"src"}, "output": []string{"out"}, "depends": []string{"doc"}, "requires": []string{"page"},
		"probe": []string{"echo 1"}, "only_if": []string{"true"}, "key": "k", "max_age": "2h", "kind": "experiment",
	}))
	assert.Equal(u.T, envelope.Applicable, byMCP.Verdict.Class)
	byCLI := u.Done(u.Run(append(strings.Fields(`--title t --why w --timeout 1h --stall 3h --tail-file log --session contract --notify inbox --apply true --target x
		--watch src --output out --depends doc --requires page --only-if true --key k --max-age 2h --kind experiment --shell`), "--probe", "echo 1", "--", "true")...))
	byCLI.ID = byMCP.ID
	assert.Equal(u.T, byCLI.Spec, byMCP.Spec)
}

func waitAndCancel(u mcpUser) {
	latch := u.Latch()
	id := u.shell("echo so far; "+latch.Wait(), args{})
	latch.Reached()
	assert.Contains(u.T, u.must("wait", args{"id": id, "timeout": "20ms"}), "no result after 20ms")
	rig.Eventually(u.T, "the log", func() bool { return u.must("logs", args{"id": id}) == task.Fence("output", "so far") })
	assert.Contains(u.T, u.must("cancel", args{"id": id}), "cancelled")
	u.Done(id)
	assert.Contains(u.T, u.must("cancel", args{"id": id}), "already ended")
}

func boundedOutput(u mcpUser) {
	const token = "made-up-token-8f3k2j9d7s"
	id := u.shell(`seq 500000; printf '\033[31m%s\033[0m \377\n' "$API_TOKEN"; echo the end`, args{"env": args{"API_TOKEN": token}})
	u.Done(id)
	assert.Contains(u.T, u.must("inbox", args{}), fmt.Sprintf("Task %s:\n--- summary", id))
	for _, text := range []string{u.must("show", args{"id": id}), u.must("logs", args{"id": id}), u.must("logs", args{"id": id, "bytes": 1 << 40})} {
		assert.Less(u.T, len(text), 65<<10)
		assert.Contains(u.T, text, "\nthe end\n--- end of output")
		assert.NotContains(u.T, text, token)
		assert.NotContains(u.T, text, "\x1b")
	}
	assert.NotContains(u.T, u.must("inbox", args{}), id)
	assert.Contains(u.T, u.call("logs", args{"id": id, "bytes": -1}, true), "bytes")
}

func sessionReads(u mcpUser) {
	assert.Contains(u.T, u.must("run", args{"argv": []string{"true"}, "dir": u.Work}), "You will not be woken")

	config := u.Write("config.yaml", `wake: {command: ["true"]}`)
	inSession := connect(u.With("ROUSE_CONFIG="+config, "ROUSE_SESSION=reader"))
	id := inSession.shell("true", args{})
	u.Await(id, "sent", func(t task.Task) bool { return t.Wake != nil && t.Wake.State == task.WakeSent })
	inSession.must("show", args{"id": id})
	assert.Equal(u.T, task.WakeAcknowledged, u.Done(id).Wake.State)
}
