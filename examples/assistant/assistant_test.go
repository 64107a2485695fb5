//go:build outside

package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { inproc.Main(m) }

const written, tidied = "a  first   draft", "A FIRST DRAFT"

// product is two replicas, which take requests in turn.
type product struct {
	replicas []*assistant
	requests int
	// thinking gets a channel for each job, which ends when that is closed.
	thinking chan chan struct{}
	badges   sync.Map
}

type user struct {
	*product
	t    *testing.T
	name task.Owner
}

func (u user) send(method, path, body string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequestWithContext(inproc.Context(u.t), method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("User", string(u.name))
	u.requests++
	u.replicas[u.requests%2].routes().ServeHTTP(reply, request)
	return reply
}

func call[T any](u user, method, path, body string) (value T) {
	u.t.Helper()
	reply := u.send(method, path, body)
	require.Equal(u.t, http.StatusOK, reply.Code, "%s %s: %s", method, path, reply.Body)
	require.NoError(u.t, json.Unmarshal(reply.Body.Bytes(), &value))
	return value
}

func (u user) write(text string) { call[any](u, "PUT", "/documents/a", text) }
func (u user) show(keys string)  { call[any](u, "PUT", "/window", keys) }
func (u user) text() string      { return call[string](u, "GET", "/documents/a", "") }

// ask returns a function that lets the job end, and returns its task.
func (u user) ask() func() task.Task {
	id := call[task.Task](u, "POST", "/documents/a/tidy", "").ID
	done := <-u.thinking
	return func() task.Task {
		close(done)
		t, err := u.replicas[0].tasks.Wait(inproc.Context(u.t), id)
		require.NoError(u.t, err)
		return t
	}
}

func (u user) hasBadge(count int) {
	u.t.Helper()
	rig.Eventually(u.t, "the badge", func() bool {
		shown, _ := u.badges.Load(u.name)
		return shown == count
	})
	page := call[inbox](u, "GET", "/inbox", "")
	require.Equal(u.t, count, page.Badge)
	require.Len(u.t, page.Tasks, count)
}

func TestAssistant(t *testing.T) {
	p, url := &product{thinking: make(chan chan struct{})}, postgrestest.Start(t).NewDatabase(t)
	for range 2 {
		replica := &assistant{
			showBadge: func(owner task.Owner, count int) { p.badges.Store(owner, count) },
			model: func(_ context.Context, text string) (string, error) {
				done := make(chan struct{})
				p.thinking <- done
				<-done
				return strings.ToUpper(strings.Join(strings.Fields(text), " ")), nil
			},
		}
		stop, err := replica.start(t.Context(), inproc.Dial(t, inproc.Options), url)
		require.NoError(t, err)
		defer stop()
		p.replicas = append(p.replicas, replica)
	}
	// Every user has a document of the same name and text.
	newUser := func(t *testing.T, name task.Owner) user {
		u := user{p, t, name}
		u.write(written)
		u.show(`{"document": "a"}`)
		return u
	}

	t.Run("switch", func(t *testing.T) {
		u := newUser(t, "ann")
		finish := u.ask()
		u.show(`{"document": "b"}`)
		held := finish()
		require.Equal(t, task.Waiting, held.Standing())
		require.Equal(t, written, u.text())
		call[any](u, "POST", "/inbox/read", "")
		u.hasBadge(1)

		path := "/tasks/" + string(held.ID)
		require.Equal(t, http.StatusNotFound, newUser(t, "stranger").send("POST", path+"/accept", "").Code)
		require.Equal(t, tidied, call[draft](u, "POST", path+"/preview", "").Text)
		require.Equal(t, task.Applied, call[task.Task](u, "POST", path+"/accept", "").Standing())
		require.Equal(t, tidied, u.text())
	})

	t.Run("undo", func(t *testing.T) {
		u := newUser(t, "bob")
		finish := u.ask()
		u.write("a second thought")
		u.write(written)
		require.Equal(t, task.Applied, finish().Standing())
		require.Equal(t, tidied, u.text())

		finish = u.ask()
		u.write("an edit that stays")
		dismissed := call[task.Task](u, "POST", "/tasks/"+string(finish().ID)+"/dismiss", "")
		require.Equal(t, task.Dismissed, dismissed.Standing())
		require.Equal(t, "an edit that stays", u.text())
	})

	t.Run("scroll", func(t *testing.T) {
		u, other := newUser(t, "cem"), newUser(t, "dia")
		finish := u.ask()
		u.show(`{"document": "a", "scroll": "40"}`)
		require.Equal(t, task.Applied, other.ask()().Standing())
		require.Equal(t, task.Applied, finish().Standing())
		require.Equal(t, tidied, u.text())
		u.hasBadge(1)
	})

	t.Run("ask again", func(t *testing.T) {
		u := newUser(t, "eve")
		finishFirst, finishSecond := u.ask(), u.ask()
		require.Equal(t, task.Overtaken, finishFirst().Standing())
		require.Equal(t, written, u.text())
		u.hasBadge(1)
		require.Equal(t, task.Applied, finishSecond().Standing())
		require.Equal(t, tidied, u.text())
		u.hasBadge(2)
	})
}
