package gate

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestHTTPSource(t *testing.T) {
	h := rig.New(t)
	// play serves a trip at dispatch, and then what later does. With nil, the server stops.
	play := func(u user, later http.HandlerFunc) task.Task {
		var changed atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(u.T, "/state/"+u.session, r.URL.Path)
			assert.Equal(u.T, "Bearer made-up-token", r.Header.Get("Authorization"))
			if changed.Load() {
				later(w, r)
			} else {
				fmt.Fprint(w, `{"trip": {"to": "OSL", "day": 3}, "scroll": 0}`)
			}
		}))
		u.T.Cleanup(server.Close)
		u.Configure(fmt.Sprintf("sources:\n  - url: %s/state/{session}\n    headers: {Authorization: Bearer made-up-token}", server.URL))
		job := u.start("true", "--requires", "trip", "--apply", "touch applied")
		if changed.Store(true); later == nil {
			server.Close()
		}
		return job.finish()
	}
	all := cases{
		"the same, spelled otherwise": func(u user) {
			verdict(u.T, play(u, answer(200, `{"scroll":9,"trip":{"day":3,"to":"OSL"}}`)), envelope.Applicable)
			assert.True(u.T, u.Exists("applied"))
			assert.Contains(u.T, u.Starter("session", "set", u.session, "trip=x").Stderr, "come from an HTTP source")
		},
		"changed": func(u user) {
			verdict(u.T, play(u, answer(200, `{"trip": {"to": "BGO", "day": 3}}`)), envelope.Discard, "trip changed")
		},
		"gone": func(u user) {
			verdict(u.T, play(u, answer(200, `{"trip": null}`)), envelope.Discard, "trip was unset")
		},
	}
	var requests atomic.Int32
	for name, failure := range map[string]http.HandlerFunc{
		"down": nil, "404": answer(404, "{}"), "a login page": answer(200, "<html>"), "null": answer(200, "null"), "an empty answer": answer(200, ""),
		"503 with a request ID": func(w http.ResponseWriter, r *http.Request) {
			answer(503, fmt.Sprint("request ", requests.Add(1)))(w, r)
		},
		"a reset": func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := w.(http.Hijacker).Hijack()
			_ = conn.(*net.TCPConn).SetLinger(0)
			_ = conn.Close()
		},
	} {
		all[name+" is advisory, and can be accepted"] = func(u user) {
			done := play(u, failure)
			verdict(u.T, done, envelope.Advisory, "could not check session key trip")
			assert.False(u.T, u.Exists("applied"))
			assert.Equal(u.T, task.ApplyApplied, u.accept(done.ID).Apply.State)
		}
	}
	all.run(t, h)
}

func TestSessionState(t *testing.T) {
	u := newUser(t, rig.New(t))
	keys := func() map[string]string { return rig.JSON[api.SessionReply](u.Home, "session", "show", u.session).Keys }
	set := u.Command("session", "set", u.session, "text=-", "sum=a=b", "empty=")
	set.Stdin = strings.NewReader("two\nlines\n")
	assert.Zero(t, u.Finish(set).Code)
	u.Must("session", "clear", u.session)
	u.Must("daemon", "stop")
	assert.Equal(t, map[string]string{"text": "two\nlines\n", "sum": "a=b", "empty": ""}, keys())

	for _, pairs := range [][]string{{"sum=c", "novalue"}, {"sum=c", "=nokey"}, {"sum=-", "text=-"}, {"sum=\xff"}} {
		assert.Equal(t, 64, u.Starter(append([]string{"session", "set", u.session}, pairs...)...).Code, pairs)
	}
	u.Must("session", "unset", u.session, "text", "empty")
	assert.Equal(t, map[string]string{"sum": "a=b"}, keys())
}
