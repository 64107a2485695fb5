package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/install"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// fixture is a home with no worker, in which the session "s" has started a task.
type fixture struct {
	client.Client
	sessions session.Store
	t        *testing.T
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	dir := t.TempDir()
	state := home.Home(filepath.Join(dir, "state"))
	require.NoError(t, state.Ensure())
	f := fixture{client.Client{Home: state, Install: install.Install(dir), Env: program.Env{"HOME=" + dir}}, session.Store{Home: state}, t}
	f.change("s", func(s *session.State) { s.Dispatched = true })
	return f
}

func (f fixture) change(id task.SessionID, change func(*session.State)) {
	f.t.Helper()
	_, err := f.sessions.Update(id, change)
	require.NoError(f.t, err)
}

func (f fixture) state(id task.SessionID) session.State {
	f.t.Helper()
	state, err := f.sessions.Get(id)
	require.NoError(f.t, err)
	return state
}

// handle runs the hook on an event, given its further fields, and returns what it prints.
func (f fixture) handle(id task.SessionID, name, fields string) string {
	f.t.Helper()
	var printed strings.Builder
	require.NoError(f.t, Call{Agent: agents.Claude}.Handle(f.t.Context(), f.Client, eventOf(id, name, fields), &printed))
	return printed.String()
}

func eventOf(id task.SessionID, name, fields string) io.Reader {
	return strings.NewReader(fmt.Sprintf(`{"session_id": %q, "hook_event_name": %q%s}`, id, name, fields))
}

// offer answers on the worker's socket, with this text for each call that asks for the session's results.
func (f fixture) offer(text string) {
	f.t.Helper()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var reply api.Text
		if request, _ := api.Moved.Decode(w, r); request.Offer || request.MidTurn {
			reply.Text = text
		}
		_ = json.NewEncoder(w).Encode(reply)
	}))
	require.NoError(f.t, server.Listener.Close())
	require.NoError(f.t, f.Home.WithSocket(func(path string) (err error) {
		server.Listener, err = net.Listen("unix", path)
		return err
	}))
	server.Start()
	f.t.Cleanup(server.Close)
}

func TestOnlyAPlainReadOfItsOwnTaskIsAllowed(t *testing.T) {
	f := newFixture(t)
	for id, asker := range map[task.ID]task.SessionID{"mine": "s", "theirs": "other"} {
		require.NoError(t, os.MkdirAll(f.Home.Task(id).Path(), home.DirMode))
		require.NoError(t, f.Home.Task(id).WriteRequest(home.Request{Spec: task.Spec{ID: id, Session: asker}}))
	}
	allows := func(tool, input string) bool {
		return strings.Contains(f.handle("s", "PreToolUse", fmt.Sprintf(`, "tool_name": %q, "tool_input": %s`, tool, input)), `"allow"`)
	}
	starter := program.Quote(f.Install.Starter())
	for arguments, want := range map[string]bool{
		"show mine": true, "logs -n 20 mine 2>&1": true, "wait mine --timeout=5m --json": true,
		"show theirs": false, "show unknown": false, "show mine theirs": false, "show ../tasks/mine": false, "show": false,
		"cancel mine": false, "accept mine": false, "show mine --session other": false,
		"show mine; true": false, "show mine && true": false, "show mine | sh": false, "show mine\ntrue": false, "show mine\n": false,
		"show mine > out": false, "show $(true)mine": false, "logs -n `true` mine": false, "show min?": false,
	} {
		require.Equal(t, want, allows("Bash", fmt.Sprintf(`{"command": %q}`, starter+" "+arguments)), arguments)
	}
	require.False(t, allows("Bash", `{"command": "starter show mine"}`), "PATH does not lead to this starter")
	require.False(t, allows("Bash", fmt.Sprintf(`{"command": %q}`, "LD_PRELOAD=x "+starter+" show mine")))
	require.False(t, allows("Bash", fmt.Sprintf(`{"command": %q, "dangerouslyDisableSandbox": true}`, starter+" show mine")))
	require.False(t, allows("Bash", `{"command": "true", "id": "mine"}`))
	require.True(t, allows("mcp__rouse__show", `{"id": "mine"}`))
	require.False(t, allows("mcp__rouse__show", `{"id": "theirs"}`))
	require.False(t, allows("mcp__rouse__cancel", `{"id": "mine"}`))
}

type brokenPipe struct{}

func (brokenPipe) Write([]byte) (int, error) { return 0, errors.New("the agent has left") }

func TestAnOfferCountsOnlyOnceItIsPrinted(t *testing.T) {
	f, offer := newFixture(t), session.Expect("rouse-offer", nil)
	f.change("s", func(s *session.State) { s.Offer = offer })
	f.offer(offer.Mark("A job has ended."))

	require.Error(t, Call{Agent: agents.Claude}.Handle(t.Context(), f.Client, eventOf("s", "UserPromptSubmit", ""), brokenPipe{}))
	require.Equal(t, task.WakePending, f.state("s").Offer.State)
	require.Contains(t, f.handle("s", "UserPromptSubmit", ""), "A job has ended.")
	require.Equal(t, task.WakeAcknowledged, f.state("s").Offer.State)
}

func TestAWakesOwnPromptIsNotThePersons(t *testing.T) {
	f := newFixture(t)
	f.change("s", func(s *session.State) { s.Expect(session.Expect("rouse-wake", nil)) })
	f.offer("Another job has ended.")
	const prompt = `, "prompt": "A job has ended. [rouse-wake]"`

	require.Empty(t, f.handle("s", "UserPromptSubmit", prompt))
	require.Zero(t, f.state("s").Prompted)
	require.Contains(t, f.handle("s", "UserPromptSubmit", prompt), "Another job", "a person who quotes it is still a person")
	require.NotZero(t, f.state("s").Prompted)
}

func TestASubagentTakesNothingOfItsParents(t *testing.T) {
	f := newFixture(t)
	f.offer("A job has ended.")
	f.handle("s", "UserPromptSubmit", "")
	before := f.state("s")
	for _, name := range []string{"PostToolUse", "UserPromptSubmit", "Stop", "SessionEnd"} {
		require.Empty(t, f.handle("s", name, `, "agent_id": "sub", "tool_name": "Read"`), name)
		require.Equal(t, before, f.state("s"), name)
	}
	require.Contains(t, f.handle("s", "PostToolUse", `, "tool_name": "Read"`), "A job has ended.")
}

func TestAClearInABranchReachesItsParentWhileTheWorkerIsDown(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.sessions.Branch("s", "branch"))
	require.Empty(t, f.handle("branch", "SessionEnd", `, "reason": "clear"`))
	require.NotZero(t, f.state("branch").Cleared)
	require.Equal(t, f.state("branch").Cleared, f.state("s").Cleared)
}

func TestAnAgentThatBorrowsClaudeCodesHooksIsLeftAlone(t *testing.T) {
	for agent, field := range map[string]string{"Cursor": `"cursor_version":"2.4"`, "Copilot": `"timestamp":"2027-01-04T00:00:00Z"`} {
		f := newFixture(t)
		prompt := func() bool {
			event := `{"hook_event_name":"UserPromptSubmit","session_id":"other","prompt":"hi",` + field + `}`
			require.NoError(t, Call{Agent: agents.Claude}.Handle(t.Context(), f.Client, strings.NewReader(event), io.Discard))
			return f.state("other").Agent.Agent == agents.Claude
		}
		require.False(t, prompt(), agent)
		f.Env = f.Env.With("CLAUDE_CODE_SESSION_ID", "other")
		require.True(t, prompt(), "Claude Code itself may send such a field one day")
	}
}
