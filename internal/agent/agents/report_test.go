package agents

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

func TestCommandReporter(t *testing.T) {
	ask := func(argv ...string) (string, error) {
		return CommandReporter{Argv: argv, Env: program.Env{"PATH=/usr/bin:/bin", "ROUSE_SESSION=s"}}.Report(t.Context(), "brief\n")
	}
	report, err := ask("sh", "-c", `cat; echo "$ROUSE_SESSION"`)
	require.NoError(t, err)
	assert.Equal(t, "brief", report)
	for name, final := range map[string]bool{"true": false, "false": false, "no-such-reporter": true} {
		_, err = ask(name)
		require.Error(t, err)
		assert.Equal(t, final, task.IsPermanent(err), name)
	}
	_, err = ask()
	assert.True(t, task.IsPermanent(err))
}

func TestAPIReporterSpeaksBothFormats(t *testing.T) {
	const messages = `"model":"m","messages":[{"role":"user","content":"brief"}]`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); r.URL.Path {
		case "/v1/messages":
			assert.Equal(t, token, r.Header.Get("X-Api-Key"))
			assert.JSONEq(t, `{"max_tokens":4096,`+messages+`}`, string(body))
			fmt.Fprint(w, `{"content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"It "},{"type":"text","text":"passed."}]}`)
		case "/v1/chat/completions":
			assert.Equal(t, "Bearer "+token, r.Header.Get("Authorization"))
			assert.JSONEq(t, `{`+messages+`}`, string(body))
			fmt.Fprint(w, `{"choices":[{"message":{"content":"It passed.\n","refusal":null}}]}`)
		}
	}))
	defer server.Close()
	for _, r := range []APIReporter{{API: Anthropic, BaseURL: server.URL}, {API: Anthropic, BaseURL: server.URL + "/v1/"}, {API: OpenAI, BaseURL: server.URL + "/v1"}} {
		r.Model, r.Key = "m", token+"\n"
		report, err := r.Report(t.Context(), "brief")
		require.NoError(t, err)
		assert.Equal(t, "It passed.", report)
	}
}

func TestAPIReporterFailures(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		final  bool
	}{
		{401, `{"error":{"message":"bad key ` + token + `"}}`, true},
		{404, `{"error":"no such model"}`, true},
		{307, "", true},
		{429, `{"error":{"type":"insufficient_quota"}}`, true},
		{429, `{"error":{"type":"rate_limit_error"}}`, false},
		{529, "<html>busy", false},
		{200, `{"stop_reason":"refusal"}`, true},
		{200, `{"choices":[{"finish_reason":"content_filter"}]}`, true},
		{200, `{"choices":[{"message":{"content":""}}]}`, false},
		{200, "<html>", false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "31536000")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		_, err := APIReporter{API: OpenAI, BaseURL: server.URL, Model: "m", Key: token}.Report(t.Context(), "brief")
		server.Close()
		require.Error(t, err, c.body)
		assert.Equal(t, c.final, task.IsPermanent(err), err)
		assert.NotContains(t, err.Error(), token)
		if !c.final && c.status != http.StatusOK {
			var retry *task.RetryError
			require.ErrorAs(t, err, &retry)
			assert.Equal(t, time.Hour, retry.After, "a server cannot put the report off for a year")
		}
	}
}

func TestAPIReporterKeepsItsAddressOutOfErrors(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	for base, final := range map[string]bool{server.URL + "/" + token: false, "": true, "127.0.0.1/" + token: true} {
		_, err := APIReporter{API: OpenAI, BaseURL: base, Model: "m"}.Report(t.Context(), "brief")
		require.Error(t, err)
		assert.Equal(t, final, task.IsPermanent(err), err)
		assert.NotRegexp(t, `127\.0|`+token, err.Error())
	}
}

func TestAStatusIsFoundInAMessage(t *testing.T) {
	for message, final := range map[string]bool{
		"unexpected status 404 Not Found":                 true,
		"exceeded retry limit, last status: 429":          false,
		`No text output for model "m": 503 busy`:          false,
		"You've hit your usage limit.":                    true,
		"Not logged in · Please run /login":               true,
		"stream disconnected (http://127.0.0.1:401/path)": false,
	} {
		assert.Equal(t, final, task.IsPermanent(modelError("it", 0, message)), message)
	}
}
