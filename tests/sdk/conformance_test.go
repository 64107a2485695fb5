//go:build outside

package sdk

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/tests/testapp"
)

// user is one owner of the conformance app.
type user struct {
	*product
	t     *testing.T
	owner string
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for language, line := range map[string]string{"TypeScript": "node conformance.ts", "Python": uvicorn("conformance:app")} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			p := runProduct(newProject(t, "tests/sdk/testdata/*"), line)
			for name, test := range map[string]func(user){
				"applied": isAppliedAndWakes, "held": isHeldAndAccepted, "discarded": isDiscarded, "conflict": meetsAConflict, "repeat": startsOnce,
				"failure": fails, "stop": isStopped, "browser": servesOnlyItsUser, "signature": checksSignatures, "restart": outlivesRouse,
			} {
				t.Run(name, func(t *testing.T) { test(user{p, t, name}) })
			}
		})
	}
}

func (u user) post(path, format string, args ...any) (int, string) {
	u.t.Helper()
	return request(u.t, http.MethodPost, "http://"+u.address+path, fmt.Sprintf(format, args...))
}

// start takes further options as JSON fields. A job that is held runs until release.
func (u user) start(ask string, held bool, options ...string) task.ID {
	u.t.Helper()
	hold := map[bool]string{true: u.owner}[held]
	status, body := u.post("/start", `{%s}`, strings.Join(append(options, fmt.Sprintf(`"owner": %q, "input": {"ask": %q, "hold": %q, "key": %[2]q}`, u.owner, ask, hold)), ", "))
	require.Equal(u.t, http.StatusOK, status, body)
	var started task.Task
	require.NoError(u.t, json.Unmarshal([]byte(body), &started))
	return started.ID
}

func (u user) set(fields string) { u.post("/state", `{"owner": %q, %s}`, u.owner, fields) }
func (u user) release()          { u.post("/release", `{"hold": %q}`, u.owner) }

// logged lists, as JSON, what the app has done for this owner.
func (u user) logged(event string) (entries []string) {
	var all []map[string]json.RawMessage
	_, body := u.post("/log", "{}")
	require.NoError(u.t, json.Unmarshal([]byte(body), &all))
	for _, entry := range all {
		if string(entry["owner"]) == strconv.Quote(u.owner) && string(entry["event"]) == strconv.Quote(event) {
			delete(entry, "owner")
			delete(entry, "event")
			text, _ := json.Marshal(entry)
			entries = append(entries, string(text))
		}
	}
	return entries
}

func (u user) awaitLogged(event string) string {
	u.t.Helper()
	rig.Eventually(u.t, event, func() bool { return len(u.logged(event)) > 0 })
	return u.logged(event)[0]
}

func (u user) browser(method, query string, header ...string) (int, string) {
	u.t.Helper()
	return request(u.t, method, "http://"+u.address+"/api/rouse?"+query, "", append([]string{"X-User", u.owner}, header...)...)
}

func (u user) inbox() (inbox api.Inbox) {
	u.t.Helper()
	status, body := u.browser(http.MethodGet, "action=inbox")
	require.Equal(u.t, http.StatusOK, status, body)
	require.NoError(u.t, json.Unmarshal([]byte(body), &inbox))
	return inbox
}

func (u user) await(id task.ID, status api.ItemStatus) (item api.InboxItem) {
	u.t.Helper()
	rig.Until(u.t, func() bool {
		for _, item = range u.inbox().Items {
			if item.ID == id {
				return item.Status == status && (status != api.ItemRunning || item.Progress != nil)
			}
		}
		return false
	}, func() string { return fmt.Sprintf("%s; it is %+v", status, item) })
	return item
}

func (u user) act(action string, item api.InboxItem) {
	u.t.Helper()
	status, body := u.browser(http.MethodPost, fmt.Sprintf("action=%s&id=%s&seen=%s", action, item.ID, item.Seen), "Sec-Fetch-Site", "same-origin")
	require.Equal(u.t, http.StatusNoContent, status, body)
}

func isAppliedAndWakes(u user) {
	id := u.start("grüße <b>", true, `"conversation": "chat"`, `"meta": {"message": 7}`)
	require.JSONEq(u.t, `{"done": 1, "of": 2}`, string(u.await(id, api.ItemRunning).Progress))
	u.release()
	item := u.await(id, api.ItemApplied)
	require.Equal(u.t, "grüße <b>", item.Title)
	require.JSONEq(u.t, `{"text": "GRÜSSE <B>", "version": 0, "accepted": false}`, u.awaitLogged("apply"))
	require.JSONEq(u.t, `{"conversation": "chat", "meta": {"message": 7}, "result": {"text": "GRÜSSE <B>"}, "standing": "applied"}`, u.awaitLogged("wake"))
	u.awaitLogged("notice")
	require.Zero(u.t, u.inbox().Badge)
	u.act("read", item)
	require.Empty(u.t, u.inbox().Items)
}

func isHeldAndAccepted(u user) {
	u.set(`"version": 1`)
	id := u.start("x", false, `"seen": {"version": 0}`)
	shown := u.await(id, api.ItemHeld)
	require.Equal(u.t, 1, u.inbox().Badge)
	require.Contains(u.t, shown.Preview, `"X"`)
	u.set(`"version": 2`)
	u.act("accept", shown)
	require.Empty(u.t, u.logged("apply"), "the accept did not cover the second edit")
	u.act("accept", u.await(id, api.ItemHeld))
	require.JSONEq(u.t, `{"text": "X", "version": 2, "accepted": true}`, u.awaitLogged("apply"))

	u.act("dismiss", u.await(u.start("y", false, `"seen": {"version": 0}`), api.ItemHeld))
	require.Zero(u.t, u.inbox().Badge)
}

func isDiscarded(u user) {
	id := u.start("x", true)
	u.set(`"open": "notes"`)
	u.release()
	u.await(id, api.ItemOvertaken)
	require.Empty(u.t, u.logged("apply"))
}

func meetsAConflict(u user) {
	u.await(u.start("declined", false), api.ItemHeld)
	require.Contains(u.t, u.await(u.start("conflict", false), api.ItemHeld).Reasons[0], "it is locked")
}

func startsOnce(u user) {
	id := u.start("x", false, `"id": "call 1/ü"`)
	u.await(id, api.ItemApplied)
	u.set(`"version": 1`)
	require.Equal(u.t, id, u.start("x", false, `"id": "call 1/ü"`))
	require.Len(u.t, u.logged("run"), 1)
	require.NotEqual(u.t, id, user{u.product, u.t, "another"}.start("x", false, `"id": "call 1/ü"`))
}

func fails(u user) {
	item := u.await(u.start("final", false), api.ItemFailed)
	require.Len(u.t, u.logged("run"), 1)
	require.NotContains(u.t, fmt.Sprint(item), "no such document", "an error is for the team")
	u.await(u.start("flaky", false), api.ItemApplied)
	for body, want := range map[string]string{`"owner": "a", "input": {"ask": 1}`: "does not fit the job edit: ask: ", `"owner": "", "input": {}`: "no owner"} {
		_, answer := u.post("/start", "{%s}", body)
		require.Contains(u.t, answer, want)
	}
}

func isStopped(u user) {
	older := u.start("x", true)
	u.await(older, api.ItemRunning)
	newer := u.start("x", true)
	require.Equal(u.t, []string{"you asked again"}, u.await(older, api.ItemOvertaken).Reasons)
	u.act("cancel", u.await(newer, api.ItemRunning))
	rig.Eventually(u.t, "both jobs to stop", func() bool { return len(u.logged("stopped")) == 2 })
}

func servesOnlyItsUser(u user) {
	item := u.await(u.start("x", false, `"seen": {"version": -1}`), api.ItemHeld)
	other := user{u.product, u.t, "mallory"}
	for _, action := range []string{"accept", "dismiss", "cancel", "read"} {
		query := fmt.Sprintf("action=%s&id=%s&seen=%s&owner=%s&all_owners=true", action, item.ID, item.Seen, u.owner)
		for want, got := range map[int]func() (int, string){
			http.StatusNotFound:     func() (int, string) { return other.browser(http.MethodPost, query) },
			http.StatusUnauthorized: func() (int, string) { return u.browser(http.MethodPost, query, "X-User", "") },
			http.StatusBadRequest:   func() (int, string) { return u.browser(http.MethodGet, query) },
		} {
			status, _ := got()
			require.Equal(u.t, want, status, action)
		}
		for _, header := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://elsewhere.example"}, {"Origin", "null"}} {
			status, _ := u.browser(http.MethodPost, query, header...)
			require.Equal(u.t, http.StatusForbidden, status, "%s %v", action, header)
		}
	}
	_, body := other.browser(http.MethodGet, "action=inbox&owner="+u.owner)
	require.NotContains(u.t, body, item.ID)
	require.Equal(u.t, item, u.await(item.ID, api.ItemHeld))
}

func checksSignatures(u user) {
	body := fmt.Sprintf(`{"type": "wake", "task": "t", "job": "edit", "owner": %q, "outcome": {}, "verdict": {}, "standing": "applied", "text": "", "meta": {"conversation": "c"}}`, u.owner)
	send := func(secret string, at time.Time, sent string) int {
		signer, err := standardwebhooks.NewWebhook(secret)
		require.NoError(u.t, err)
		signature, err := signer.Sign("wake-1", at, []byte(body))
		require.NoError(u.t, err)
		status, _ := request(u.t, http.MethodPost, "http://"+u.address+"/api/rouse", sent, "Webhook-Id", "wake-1", "Webhook-Timestamp", fmt.Sprint(at.Unix()), "Webhook-Signature", signature)
		return status
	}
	secret, now := u.Env.Get("ROUSE_SECRET"), time.Now()
	require.Equal(u.t, http.StatusUnauthorized, send(testapp.Secret, now, body))
	require.Equal(u.t, http.StatusUnauthorized, send(secret, now.Add(-6*time.Minute), body))
	require.Equal(u.t, http.StatusUnauthorized, send(secret, now, body+" "))
	require.Empty(u.t, u.logged("wake"))
	require.Equal(u.t, http.StatusNoContent, send(secret, now, body))
	require.Equal(u.t, http.StatusTooManyRequests, send(secret, now, body), "a replay")
	require.Equal(u.t, http.StatusNoContent, send(secret, now.Add(time.Second), body), "a retry")
	require.Len(u.t, u.logged("wake"), 1)
}

func outlivesRouse(u user) {
	id := u.start("x", true)
	u.await(id, api.ItemRunning)
	u.dev.stop(syscall.SIGTERM)
	status, body := u.browser(http.MethodGet, "action=inbox")
	require.Equal(u.t, http.StatusServiceUnavailable, status)
	require.NotContains(u.t, body, u.devAddress)
	u.release()
	u.dev.start()
	u.awaitLogged("apply")
	require.Len(u.t, u.logged("run"), 1)
}
