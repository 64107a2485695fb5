package wake

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/task"
)

func TestWebhook(t *testing.T) {
	share(t, map[string]func(agent){
		"it is signed, and retried under one ID": signedAndRetried,
		"a plain 200 is only sent":               onlySent,
		"a refusal is final":                     refusedForGood,
		"a slow agent is not called twice":       slowServer,
	})
}

// onPost serves wake.webhook. answer gets the number of the call, counted from 1.
func (a agent) onPost(answer func(w http.ResponseWriter, n int32), settings ...string) <-chan agents.Wake {
	secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte("a made-up secret of some length"))
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(a.T, err)
	wakes := make(chan agents.Wake, 100)
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var wake agents.Wake
		body, _ := io.ReadAll(r.Body)
		assert.NoError(a.T, verifier.Verify(body, r.Header))
		assert.NoError(a.T, json.Unmarshal(body, &wake))
		assert.Equal(a.T, wake.ID, r.Header.Get("Webhook-Id"))
		wakes <- wake
		answer(w, calls.Add(1))
	}))
	a.T.Cleanup(server.Close)
	a.Configure("wake:\n  " + strings.Join(append(settings, "webhook: "+server.URL, "secret: "+secret), "\n  "))
	return wakes
}

func signedAndRetried(a agent) {
	wakes := a.onPost(func(w http.ResponseWriter, n int32) {
		if n == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprintln(w, "acknowledged")
	})
	assert.Equal(a.T, task.WakeAcknowledged, a.Done(a.shell("echo the answer is 42")).Wake.State)
	require.Len(a.T, wakes, 2)
	first, second := <-wakes, <-wakes
	assert.Equal(a.T, first.ID, second.ID)
	assert.Equal(a.T, a.session, second.Session)
	assert.Equal(a.T, "the answer is 42", second.Tasks[0].Tail)
}

func onlySent(a agent) {
	wakes := a.onPost(func(http.ResponseWriter, int32) {})
	id := a.reaches(a.shell("true"), task.WakeSent).ID
	a.prompt((<-wakes).Text)
	a.reaches(id, task.WakeAcknowledged)
}

func refusedForGood(a agent) {
	wakes := a.onPost(func(w http.ResponseWriter, _ int32) { w.WriteHeader(http.StatusGone) })
	assert.Contains(a.T, a.Notice(a.shell("true"), task.NoticeWakeFailed).Text, "410")
	assert.Len(a.T, wakes, 1)
}

func slowServer(a agent) {
	turnOver := make(chan struct{})
	wakes := a.onPost(func(w http.ResponseWriter, _ int32) {
		select {
		case <-turnOver:
		case <-a.T.Context().Done():
		}
		fmt.Fprintln(w, "acknowledged")
	}, "timeout: 3s")
	first := a.reaches(a.shell("true"), task.WakeSent).ID
	second := a.shell("true")
	a.Notice(second, task.NoticeResult)
	assert.Equal(a.T, []task.ID{first}, idsOf((<-wakes).Tasks))
	assert.Empty(a.T, wakes)
	close(turnOver)
	a.reaches(first, task.WakeAcknowledged)
	a.reaches(second, task.WakeAcknowledged)
	assert.Len(a.T, wakes, 1)
}
