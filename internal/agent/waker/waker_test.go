package waker

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

const patience, poll = time.Minute, 5 * time.Millisecond

var (
	ended   = task.Task{Spec: task.Spec{ID: "job", Session: "s"}, Outcome: &task.Outcome{Kind: task.Succeeded}, Verdict: &envelope.Verdict{Class: envelope.Applicable}}
	message = parts.WakeMessage{ID: "wake", Marker: "rouse-marker", Session: "s", Judged: []parts.Judgement{{Task: ended}}}
)

// newSender reaches a session of no known agent by the config's route. A command runs in dir.
func newSender(t *testing.T, settings config.Wake) (s *Sender, dir string) {
	t.Helper()
	dir = t.TempDir()
	if settings.Timeout == 0 {
		settings.Timeout = task.Duration(patience)
	}
	return &Sender{
		Sessions: session.Store{Home: home.Home(dir)},
		Route: func(task.Task) Route {
			return Route{Config: settings, Dir: dir, Env: program.Env{"PATH=" + os.Getenv("PATH")}, Show: "starter show"}
		},
	}, dir
}

func shell(line string) config.Wake { return config.Wake{Command: config.Command{"sh", "-c", line}} }

func TestAnAgentThatOutlastsTheSendIsLeftToWorkAlone(t *testing.T) {
	settings := shell("read -r _ < latch; echo acknowledged")
	settings.Timeout = task.Duration(time.Millisecond)
	s, dir := newSender(t, settings)
	noted := make(chan task.SessionID, 1)
	s.Noted = func(id task.SessionID) { noted <- id }
	latch := filepath.Join(dir, "latch")
	require.NoError(t, syscall.Mkfifo(latch, 0o600))

	wake, err := s.Send(t.Context(), message)
	require.NoError(t, err)
	require.Equal(t, task.WakeSent, wake.State)
	require.Equal(t, parts.SessionAnswering, s.Activity(t.Context(), ended, 0))
	require.Equal(t, parts.SessionIdle, s.Activity(t.Context(), ended, MaxAgentRun+time.Second), "no agent holds wakes back for good")
	_, err = s.Send(t.Context(), message)
	require.ErrorContains(t, err, "still running")
	require.False(t, task.IsPermanent(err))

	require.NoError(t, os.WriteFile(latch, []byte("\n"), 0o600))
	require.EqualValues(t, "s", <-noted)
	state, err := s.Sessions.Get("s")
	require.NoError(t, err)
	require.Len(t, state.Ended(), 1, "its late word counts")
	require.Equal(t, parts.SessionIdle, s.Activity(t.Context(), ended, 0))
}

func TestAWakeFollowsItsConversationIntoABranch(t *testing.T) {
	s, dir := newSender(t, shell(`echo "$ROUSE_SESSION" > woken; cat >> woken`))
	require.NoError(t, s.Sessions.Branch("s", "branch"))
	_, err := s.Send(t.Context(), message)
	require.NoError(t, err)
	woken, err := os.ReadFile(filepath.Join(dir, "woken"))
	require.NoError(t, err)
	require.Regexp(t, `^branch\n.*starter show job.*\[rouse-marker\]`, string(woken))
	state, err := s.Sessions.Get("branch")
	require.NoError(t, err)
	require.True(t, state.Saw("rouse-marker"), "the branch's hook looks out for it")
}

func TestOnlyASendThatMayYetWorkIsTriedAgain(t *testing.T) {
	busy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer busy.Close()
	for name, settings := range map[string]config.Wake{"command": shell("exit 1"), "webhook": {Webhook: busy.URL, Secret: "whsec_bWFkZS11cC1zZWNyZXQtb2YtMzItYnl0ZXMtaGVyZSE="}, "no route": {}} {
		s, _ := newSender(t, settings)
		_, err := s.Send(t.Context(), message)
		require.Error(t, err, name)
		require.Equal(t, name == "no route", task.IsPermanent(err), name)
		require.Equal(t, parts.SessionIdle, s.Activity(t.Context(), ended, 0), "%s: the session's lock is free again", name)
	}
}

func TestATurnHoldsAWakeBackUntilAHookCanTakeIt(t *testing.T) {
	s, _ := newSender(t, shell("exit 1"))
	_, err := s.Sessions.Update("s", func(state *session.State) { state.Follow(agents.Event{Kind: agents.Prompt}, time.Now()) })
	require.NoError(t, err)
	require.Equal(t, parts.SessionBusy, s.Activity(t.Context(), ended, 0))
	require.Equal(t, parts.SessionIdle, s.Activity(t.Context(), ended, hookBusyLimit), "an interrupted turn has no end event")

	taken := make(chan string)
	go func() { taken <- s.MidTurn(t.Context(), "s") }()
	require.Eventually(t, func() bool { return s.Activity(t.Context(), ended, 0) == parts.SessionIdle }, patience, poll)
	_, err = s.Send(t.Context(), message)
	require.NoError(t, err, "the command does not run")
	require.Contains(t, <-taken, message.Marker)
	require.Equal(t, parts.SessionBusy, s.Activity(t.Context(), ended, 0))
}

func TestANewerHookTakesTheOlderOnesPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Sender
		older, newer := make(chan string, 1), make(chan string, 1)
		for _, got := range []chan string{older, newer} {
			go func() { got <- s.Relay(t.Context(), "s") }()
			synctest.Wait()
		}
		require.Empty(t, <-older)
		require.False(t, s.handToRelay("another", "not its own"))
		require.True(t, s.handToRelay("s", "text"))
		require.Equal(t, "text", <-newer)

		time.AfterFunc(relayWait/2, func() { newer <- s.Relay(t.Context(), "s") })
		require.True(t, s.handToRelay("s", "later"), "a hook that starts as the turn ends is waited for")
		require.Equal(t, "later", <-newer)
	})
}

func TestATextCountsAsHandedOnlyIfTheHookReturnsIt(t *testing.T) {
	var hooks waitingHooks
	for range 2000 {
		ctx, leave := context.WithCancel(t.Context())
		got := make(chan string, 1)
		go func() { got <- hooks.wait(ctx, "s") }()
		for !hooks.has("s") {
			runtime.Gosched()
		}
		leave()
		handed := hooks.hand("s", "text", func() bool { return false })
		require.Equal(t, handed, <-got == "text")
	}
}
