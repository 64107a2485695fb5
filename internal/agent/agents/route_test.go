package agents

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

func claudeSays(t *testing.T, home string, pid int, id task.SessionID, socket, status string) {
	t.Helper()
	write(t, fmt.Sprintf("%s/.claude/sessions/%d.json", home, pid),
		fmt.Sprintf(`{"pid":%d,"sessionId":%q,"messagingSocketPath":%q,"status":%q}`, pid, id, socket, status))
}

func TestClaudeStatus(t *testing.T) {
	home, env := scratch(t)
	d := newDouble(t, Claude, home)
	c := Detect(d.markers)
	assert.Equal(t, Unknown, c.Status(t.Context(), env))
	claudeSays(t, home, 10, session, c.Socket, "")
	assert.Equal(t, Unknown, c.Status(t.Context(), env), "a window that is still opening would hold a wake")
	claudeSays(t, home, 10, session, c.Socket, "busy")
	assert.Equal(t, Busy, c.Status(t.Context(), env))
	claudeSays(t, home, 10, session, c.Socket, "shell")
	assert.Equal(t, Open, c.Status(t.Context(), env))
	claudeSays(t, home, 10, "next", c.Socket, "idle")
	require.ErrorIs(t, c.Send(t.Context(), env, "hello"), ErrReplaced)

	claudeSays(t, home, 11, session, home+"/second", "idle")
	assert.Equal(t, Replaced, c.Status(t.Context(), env), "a crashed window's record counts for nothing")
	inbox := make(chan string, 1)
	second := listen(t, home+"/second")
	go serveClaude(second, inbox)
	require.NoError(t, c.Send(t.Context(), env, "hello"))
	assert.JSONEq(t, `{"type":"user","session_id":"`+session+`","message":{"role":"user","content":"hello"}}`, <-inbox)

	d.quit()
	second.Close()
	require.Eventually(t, func() bool { return c.Status(t.Context(), env) == Closed }, patience, tick)
	write(t, fmt.Sprintf("%s/.claude/sessions/%d.json", home, os.Getpid()), `{"pid":`)
	assert.Equal(t, Unknown, c.Status(t.Context(), env), "a half-written record may be this session's")
}

func TestClaudeInBypassMode(t *testing.T) {
	home, env := scratch(t)
	d := newDouble(t, Claude, home)
	env = append(env, d.markers...)
	stop := Event{Agent: Claude, Kind: TurnEnd, Session: session, Mode: claudeBypass}
	c := stop.Caller(env)
	assert.Contains(t, c.Route(env).Text, "starter setup claude")
	assert.True(t, task.IsPermanent(c.Send(t.Context(), env, "hello")))

	write(t, Claude.ConfigFile(env), `{"hooks":{"Stop":[{"hooks":[{"command":"starter hook --agent claude --wait"}]}]}}`)
	require.ErrorIs(t, c.Send(t.Context(), env, "hello"), ErrNeedsRelay)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- stop.Relay(ctx, env, func(context.Context) (string, error) { return "relayed", nil }) }()
	assert.Contains(t, d.received(), "relayed")
	cancel()
	require.NoError(t, <-done)

	d.quit()
	require.ErrorIs(t, stop.Relay(t.Context(), env, func(ctx context.Context) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	}), ErrClosed)
}

func TestARouteNamesItsFix(t *testing.T) {
	for _, c := range []struct {
		agent          Name
		settings, want string
	}{
		{Claude, `{"crossSessionInbound":"refuse"}`, "crossSessionInbound"},
		{Claude, `{"permissions":{"defaultMode":"bypassPermissions"}}`, "starter setup claude"},
		{Codex, "", "PATH"},
		{Gemini, `{}`, "modelSteering"},
		{Gemini, "\ufeff" + `{"tools":{"shell":{"backgroundCompletionBehavior":"inject"}}, /* on */ "experimental":{"modelSteering":true}}`, "starter wait"},
		{OpenClaw, `{"gateway":{"port":1}}`, "starter setup openclaw"},
		{OpenClaw, `{"gateway":{"port":1},"hooks":{"enabled":true,"token":"k"}}`, "allowRequestSessionKey"},
		{OpenClaw, `{"hooks":{"enabled":true,"token":"k","allowRequestSessionKey":true,"allowedSessionKeyPrefixes":["hook:"]}}`, "allowedSessionKeyPrefixes"},
		{OpenClaw, `{"hooks":{"enabled":true,"token":"k","allowRequestSessionKey":true,"allowedSessionKeyPrefixes":["agent:"]}}`, "gateway.port"},
	} {
		home, env := scratch(t)
		write(t, c.agent.ConfigFile(env), c.settings)
		route := Caller{Agent: c.agent, Session: session, Socket: home + "/none"}.Route(env)
		assert.False(t, route.Live, c.settings)
		assert.Contains(t, route.Text, c.want)
	}
}

func TestSendByCommand(t *testing.T) {
	home, _ := scratch(t)
	send := func(line string) (task.WakeState, error) {
		command := program.Command{Argv: []string{"/bin/sh", "-c", line}, Dir: home, Env: program.Env{"PATH=/usr/bin:/bin", "CLAUDECODE=1"}}
		return SendByCommand(t.Context(), command, Wake{ID: "w", Session: "s", Text: "$(touch marker)"})
	}
	for line, want := range map[string]task.WakeState{
		`cat > got; test "$ROUSE_SESSION$CLAUDECODE" = s`: task.WakeSent,
		"echo not acknowledged":                           task.WakeSent,
		"echo working; echo acknowledged":                 task.WakeAcknowledged,
		"echo acknowledged; exit 1":                       task.WakeAcknowledged,
		"exit 1":                                          "",
	} {
		state, err := send(line)
		assert.Equal(t, want, state, line)
		assert.Equal(t, want == "", err != nil, line)
		assert.False(t, task.IsPermanent(err), line)
	}
	got, err := os.ReadFile(home + "/got")
	require.NoError(t, err)
	assert.JSONEq(t, `{"id":"w","session":"s","text":"$(touch marker)","tasks":[]}`, string(got))
	assert.NoFileExists(t, home+"/marker")
	_, err = SendByCommand(t.Context(), program.Command{Argv: []string{home + "/missing"}}, Wake{})
	assert.True(t, task.IsPermanent(err))
}

func TestOpenCodeIsNotResumedBesideAnotherThatIsOpen(t *testing.T) {
	home, env := scratch(t)
	c := Caller{Agent: OpenCode, Session: "ses_1", Socket: home + "/rouse-closed/opencode.sock"}
	require.NoError(t, os.Mkdir(home+"/rouse-other", 0o700))
	other := listen(t, home+"/rouse-other/opencode.sock")
	_, err := c.Resume(t.Context(), env, home, "text")
	assert.True(t, task.IsPermanent(err), err)
	other.Close()
	_, err = c.Resume(t.Context(), env, home, "text")
	assert.NoError(t, err)
}
