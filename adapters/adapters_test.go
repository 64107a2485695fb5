package adapters_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/adapters"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

const secret = "whsec_bWFkZS11cC1zZWNyZXQtZm9yLXRlc3Rz"

var ended = task.Task{
	Spec:    task.Spec{ID: "t1", Title: "count", Session: "s 1"},
	Outcome: &task.Outcome{Kind: task.Succeeded}, Verdict: &envelope.Verdict{Class: envelope.Applicable}, Tail: "42 rows",
}

type received struct {
	*http.Request
	body []byte
}

// serve answers every request alike, and keeps it.
func serve(t *testing.T, status int, reply string) (address string, requests <-chan received) {
	t.Helper()
	got := make(chan received, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- received{r, body}
		w.WriteHeader(status)
		fmt.Fprint(w, reply)
	}))
	t.Cleanup(server.Close)
	return server.URL, got
}

func (r received) signed(t *testing.T) string {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	require.NoError(t, verifier.Verify(r.body, r.Header))
	return string(r.body)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func shell(dir, line string) adapters.Command {
	return adapters.Command{Argv: []string{"sh", "-c", line}, Dir: dir, Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func read(dir, name string) string { return string(must(os.ReadFile(filepath.Join(dir, name)))) }

func TestNotifier(t *testing.T) {
	dir := t.TempDir()
	hook, hooked := serve(t, http.StatusOK, "")
	ntfy, pushed := serve(t, http.StatusOK, "{}")
	var notifier rouse.Notifier = adapters.Notifier{
		"command": must(adapters.NotifyCommand(shell(dir, "cat > notice"))),
		"hook":    must(adapters.Webhook(hook, secret)),
		"phone":   must(adapters.URL(strings.Replace(ntfy, "http", "ntfy", 1) + "/topic?scheme=http")),
	}
	all := must(notifier.Channels(t.Context(), ended))
	require.Equal(t, []string{"command", "hook", "phone"}, all)
	for _, name := range all {
		require.NoError(t, notifier.Notify(t.Context(), name, task.Notice{ID: "n1", Kind: task.NoticeResult, Text: ended.NoticeText(true), Task: ended}))
	}
	for _, got := range []string{read(dir, "notice"), (<-hooked).signed(t), string((<-pushed).body)} {
		require.Contains(t, got, "42 rows")
	}

	picking := ended
	picking.Delivery.Notify = []string{"hook", "gone"}
	require.Equal(t, []string{"hook"}, must(notifier.Channels(t.Context(), picking)))
	picking.Delivery.Notify = []string{"gone"}
	require.Equal(t, all, must(notifier.Channels(t.Context(), picking)), "somebody must be told")
	require.ErrorContains(t, notifier.Notify(t.Context(), "gone", task.Notice{}), "no channel")
}

func TestReporters(t *testing.T) {
	command := must(adapters.ReportCommand(shell("", "tr a-z A-Z")))
	require.Equal(t, "THE BRIEF", must(command.Report(t.Context(), ended, "the brief")))

	address, asked := serve(t, http.StatusOK, `{"choices": [{"message": {"content": "42 rows."}, "finish_reason": "stop"}]}`)
	api := must(adapters.ReportAPI(adapters.API{Format: adapters.OpenAI, URL: address, Model: "small", Key: "made-up"}))
	require.Equal(t, "42 rows.", must(api.Report(t.Context(), ended, "the brief")))
	request := <-asked
	require.Equal(t, "Bearer made-up", request.Header.Get("Authorization"))
	require.Contains(t, string(request.body), "the brief")

	// tests/agents runs the real CLIs. Here the PATH has none.
	empty := t.TempDir()
	_, err := must(adapters.ReportAgent(adapters.Agent{Name: "claude", Env: []string{"PATH=" + empty, "HOME=" + empty}})).Report(t.Context(), ended, "the brief")
	require.ErrorAs(t, err, new(*task.PermanentError))
	require.ErrorContains(t, err, "claude")
}

func gate(proceed bool) rouse.Gate {
	return func(context.Context) rouse.Judgement { return rouse.Judgement{Proceed: proceed, Task: ended} }
}

func TestWakers(t *testing.T) {
	dir := t.TempDir()
	wake := func(waker rouse.Waker, proceed bool) task.WakeState {
		return must(waker.Wake(t.Context(), ended, gate(proceed))).State
	}
	command := must(adapters.WakeCommand(shell(dir, "cat > wake"), "app show"))
	require.Equal(t, task.WakeSkipped, wake(command, false))
	require.NoFileExists(t, filepath.Join(dir, "wake"))
	require.Equal(t, task.WakeSent, wake(command, true))
	var sent struct{ ID, Session, Text string }
	require.NoError(t, json.Unmarshal([]byte(read(dir, "wake")), &sent))
	require.Equal(t, "s 1", sent.Session)
	require.Contains(t, sent.Text, "app show t1")
	require.NotContains(t, sent.Text, ended.Tail)

	address, got := serve(t, http.StatusOK, "acknowledged\n")
	require.Equal(t, task.WakeAcknowledged, wake(must(adapters.WakeWebhook(address, secret, "app show")), true))
	require.JSONEq(t, read(dir, "wake"), (<-got).signed(t), "a repeat has the same ID")

	_, err := must(adapters.WakeCommand(shell(dir, "exit 1"), "app show")).Wake(t.Context(), ended, gate(true))
	require.ErrorContains(t, err, "exit status 1")
}

func TestACommandThatHangsIsStopped(t *testing.T) {
	hangs := shell("", "exec sleep 1000")
	hangs.Timeout = 50 * time.Millisecond
	require.ErrorIs(t, must(adapters.NotifyCommand(hangs)).Send(t.Context(), task.Notice{}), context.DeadlineExceeded)
	_, err := must(adapters.ReportCommand(hangs)).Report(t.Context(), ended, "")
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.Equal(t, task.WakeSent, must(must(adapters.WakeCommand(hangs, "")).Wake(t.Context(), ended, gate(true))).State)
}

func TestHTTPKeys(t *testing.T) {
	ask := func(address, key string) (envelope.Reading, error) {
		source := adapters.HTTPKeys(address+"/sessions/{session}", map[string]string{"X-Key": "made-up"})
		return source.Read(t.Context(), rouse.Query{Task: ended, Facet: envelope.Facet{Kind: envelope.Key, Name: key}})
	}
	address, got := serve(t, http.StatusOK, `{"version": 7}`)
	require.Equal(t, envelope.Of("7"), must(ask(address, "version")))
	request := <-got
	require.Equal(t, "/sessions/s 1", request.URL.Path)
	require.Equal(t, "made-up", request.Header.Get("X-Key"))
	require.Equal(t, envelope.Unset, must(ask(address, "other")).Digest)

	broken, _ := serve(t, http.StatusNotFound, "")
	_, err := ask(broken, "version")
	require.ErrorContains(t, err, "404")
}

func failure[T any](_ T, err error) error { return err }

func TestBadSettingsAreRefusedAtOnce(t *testing.T) {
	for want, err := range map[string]error{
		"whsec_":         failure(adapters.Webhook("http://127.0.0.1", "!")),
		"https://":       failure(adapters.Webhook("example.com/hook", secret)),
		"base64":         failure(adapters.WakeWebhook("http://127.0.0.1", "!", "")),
		"is empty":       failure(adapters.NotifyCommand(adapters.Command{})),
		"name a program": failure(adapters.ReportCommand(adapters.Command{})),
		"Argv":           failure(adapters.WakeCommand(adapters.Command{}, "")),
		"unknown agent":  failure(adapters.ReportAgent(adapters.Agent{Name: "nobody"})),
		"model's name":   failure(adapters.ReportAPI(adapters.API{Format: adapters.Anthropic})),
	} {
		require.ErrorContains(t, err, want)
	}
	require.Error(t, failure(adapters.URL("nothing://here")))
}
