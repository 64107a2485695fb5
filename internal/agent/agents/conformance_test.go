package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

const (
	session = "agent:work:s-1"
	token   = "made-up-token"
)

// double stands in for one agent's open session. The real ones are in tests/agentrig.
type double struct {
	// markers are what a command in the session sees, and bare what it sees with no ID.
	markers, bare program.Env
	// received waits for what was sent. It is nil for an agent with no live route.
	received func() string
	quit     func()
	// knowsClosed is set if quitting can be told from a passing failure.
	knowsClosed bool
}

func newDouble(t *testing.T, name Name, home string) double {
	t.Helper()
	inbox := make(chan string, 8)
	received := func() string { return <-inbox }
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); {
		case r.URL.Path == "/status":
			fmt.Fprint(w, "open")
		case name == OpenClaw && r.Header.Get("Authorization") != "Bearer "+token:
			w.WriteHeader(http.StatusUnauthorized)
		default:
			inbox <- string(body)
		}
	}))
	t.Cleanup(server.Close)
	startAsPlugin := func() {
		server.Listener.Close()
		server.Listener = listen(t, home+"/plugin")
		server.Start()
	}
	switch name {
	case Claude:
		listener := listen(t, home+"/inbox")
		go serveClaude(listener, inbox)
		return double{
			program.Env{"CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=" + session, "CLAUDE_CODE_MESSAGING_SOCKET=" + home + "/inbox", "CLAUDE_CODE_MESSAGING_TOKEN=" + token},
			program.Env{"CLAUDECODE=1"}, received, func() { listener.Close() }, true,
		}
	case Codex:
		install(t, home, Codex, `printf '%s\n' "$@" > "$HOME/queued"`)
		path := home + "/.codex/thread-writer-locks/" + session + ".lock"
		write(t, path, "")
		lock, err := os.Open(path)
		require.NoError(t, err)
		t.Cleanup(func() { lock.Close() })
		require.NoError(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
		queued := func() string { data, _ := os.ReadFile(home + "/queued"); return string(data) }
		return double{program.Env{"CODEX_THREAD_ID=" + session}, nil, queued, func() { lock.Close() }, true}
	case Gemini:
		return double{markers: program.Env{"GEMINI_CLI=1", "ROUSE_GEMINI_SESSION=" + session}, bare: program.Env{"GEMINI_CLI=1"}}
	case Pi:
		startAsPlugin()
		markers := program.Env{"PI_CODING_AGENT=true", "PI_SESSION_ID=" + session, "PI_SESSION_FILE=/" + session, "ROUSE_PI_SESSION=" + session, "ROUSE_PI_SOCKET=" + home + "/plugin"}
		return double{markers, markers[:1], received, server.Close, true}
	case Copilot:
		startAsPlugin()
		write(t, home+"/.copilot/session-state/"+session+"/events.jsonl", "")
		require.NoError(t, os.Symlink(home+"/plugin", home+"/.copilot/session-state/"+session+"/rouse.sock"))
		markers := program.Env{"COPILOT_CLI=1", "COPILOT_AGENT_SESSION_ID=" + session}
		return double{markers, markers[:1], received, server.Close, true}
	case OpenCode:
		startAsPlugin()
		plugin := program.Env{"OPENCODE=1", "ROUSE_OPENCODE_PID=7", "ROUSE_OPENCODE_SESSION=" + session, "ROUSE_OPENCODE_SOCKET=" + home + "/plugin"}
		return double{plugin.With("OPENCODE_PID", "7"), plugin.With("OPENCODE_PID", "8"), received, server.Close, true}
	}
	server.Start()
	write(t, home+"/.openclaw/openclaw.json", fmt.Sprintf("{gateway: {port: %d}, // JSON5\nhooks: {enabled: true, token: '%s', allowRequestSessionKey: true, allowedSessionKeyPrefixes: ['agent:']}}",
		server.Listener.Addr().(*net.TCPAddr).Port, token))
	return double{program.Env{"OPENCLAW_SHELL=exec", "ROUSE_OPENCLAW_SESSION=" + session}, program.Env{"OPENCLAW_SHELL=exec"}, received, server.Close, false}
}

func serveClaude(listener net.Listener, inbox chan<- string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		if data, _ := io.ReadAll(conn); len(data) > 0 {
			inbox <- string(data)
		}
		conn.Close()
	}
}

func conform(t *testing.T, check func(t *testing.T, d double, c Caller, env program.Env)) {
	t.Helper()
	for _, name := range Names() {
		t.Run(string(name), func(t *testing.T) {
			home, env := scratch(t)
			d := newDouble(t, name, home)
			env = append(env, d.markers...)
			c := Detect(env)
			require.Equal(t, name, c.Agent)
			require.EqualValues(t, session, c.Session)
			check(t, d, c, env)
		})
	}
}

func TestAStoredCallerReachesItsOwnSession(t *testing.T) {
	conform(t, func(t *testing.T, d double, c Caller, env program.Env) {
		data, err := json.Marshal(c)
		require.NoError(t, err)
		var stored Caller
		require.NoError(t, json.Unmarshal(data, &stored))

		const text = "--it's $(touch done) `now`"
		route, err := stored.Route(env), stored.Send(t.Context(), env, text)
		assert.Contains(t, route.Text, c.Agent.Title())
		assert.NotContains(t, route.Text, token)
		require.Equal(t, d.received != nil, route.Live)
		if !route.Live {
			assert.True(t, task.IsPermanent(err), err)
			return
		}
		require.NoError(t, err)
		received := d.received()
		assert.Contains(t, received, text)
		assert.Contains(t, received, session)

		d.quit()
		if d.knowsClosed {
			// A child that is being started elsewhere in this process holds our files for a moment.
			require.Eventually(t, func() bool { return stored.Status(t.Context(), env) == Closed }, patience, tick)
		}
		err = stored.Send(t.Context(), env, text)
		require.Error(t, err)
		assert.False(t, task.IsPermanent(err), err)
		assert.Equal(t, d.knowsClosed, errors.Is(err, ErrClosed), err)
	})
}

func TestASessionIsNeverGuessed(t *testing.T) {
	conform(t, func(t *testing.T, d double, _ Caller, env program.Env) {
		env = append(Scrub(env), d.bare...)
		c := Detect(env)
		assert.Equal(t, d.bare != nil, c.Agent != "")
		assert.Empty(t, c.Session)
		assert.False(t, c.Route(env).Live)
		assert.True(t, task.IsPermanent(c.Send(t.Context(), env, "hello")))
		_, err := c.Resume(t.Context(), env, "/", "hello")
		assert.True(t, task.IsPermanent(err))
	})
}

func TestScrubKeepsLoginsOnly(t *testing.T) {
	conform(t, func(t *testing.T, d double, _ Caller, _ program.Env) {
		kept := program.Env{"ANTHROPIC_API_KEY=k", "CLAUDE_CODE_OAUTH_TOKEN=k", "CLAUDE_CONFIG_DIR=/c", "CODEX_HOME=/c", "GEMINI_API_KEY=k", "OPENCODE_CONFIG=/c", "ROUSE_HOME=/r"}
		assert.Equal(t, kept, Scrub(slices.Concat(d.markers, kept, program.Env{"ROUSE_SESSION=s"})))
	})
}

func TestResumeNamesTheSessionAndKeepsTheTextOutOfArgv(t *testing.T) {
	conform(t, func(t *testing.T, _ double, c Caller, env program.Env) {
		command, err := c.Resume(t.Context(), env, "/some dir", "hello")
		if c.Agent == OpenClaw {
			assert.True(t, task.IsPermanent(err))
			return
		}
		require.NoError(t, err)
		assert.Contains(t, strings.Join(command.Argv, " "), session)
		assert.Equal(t, "hello", string(command.Stdin))
		assert.Equal(t, "/some dir", command.Dir)
		assert.Zero(t, Detect(command.Env))
	})
}

func TestAReporterFailsPlainly(t *testing.T) {
	for _, name := range Names() {
		t.Run(string(name), func(t *testing.T) {
			home, env := scratch(t)
			reporter := CLIReporter{Agent: name, Env: env.With("CLAUDECODE", "1")}
			_, err := reporter.Report(t.Context(), "brief")
			assert.True(t, task.IsPermanent(err), "a missing program: %v", err)

			install(t, home, name, `echo "crashed${CLAUDECODE:-} in $(ls)." >&2; exit 1`)
			_, err = reporter.Report(t.Context(), "brief")
			require.ErrorContains(t, err, "crashed in .")
			assert.False(t, task.IsPermanent(err))

			install(t, home, name, "true")
			_, err = reporter.Report(t.Context(), "brief")
			require.Error(t, err)
		})
	}
}
