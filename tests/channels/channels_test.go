package channels

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	topic  = "madeUpT0pic"
	secret = "whsec_bWFkZS11cC1zZWNyZXQtbWFkZS11cC1zZWNyZXQ="
)

type post struct {
	header http.Header
	body   string
}

// server keeps every request, and answers with status. Its error page quotes the path.
type server struct {
	host   string
	status atomic.Int32

	mu    sync.Mutex
	posts []post
}

func serve(t *testing.T, status int32) *server {
	t.Helper()
	s := &server{}
	s.status.Store(status)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.posts = append(s.posts, post{r.Header, string(body)})
		http.Error(w, "about "+r.URL.Path, int(s.status.Load()))
	}))
	t.Cleanup(listener.Close)
	s.host = listener.Listener.Addr().String()
	return s
}

func (s *server) ntfy() string { return "ntfy://" + s.host + "/" + topic + "?scheme=http" }

// about returns the posts that hold a text.
func (s *server) about(text task.ID) []post {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.posts), func(p post) bool { return !strings.Contains(p.body, string(text)) })
}

// ownConfig is the shared home, seen by a caller with a config file of its own.
func ownConfig(t *testing.T, shared *rig.Home, config string) *rig.Home {
	t.Helper()
	t.Parallel()
	h := shared.For(t)
	h.Config = h.Write("config.yaml", config)
	return h.With("ROUSE_CONFIG=" + h.Config)
}

func sendTo(t task.Task, channel string) task.Send {
	for _, notice := range t.Notices {
		if i := slices.IndexFunc(notice.Sends, func(send task.Send) bool { return send.Channel == channel }); i >= 0 {
			return notice.Sends[i]
		}
	}
	return task.Send{}
}

func reached(t task.Task) (channels []string) {
	for _, send := range t.Notices[0].Sends {
		if send.State == task.SendDelivered {
			channels = append(channels, send.Channel)
		}
	}
	return channels
}

// stories share one worker.
var stories = map[string]func(*testing.T, *rig.Home){
	"names and when pick the channels": pickChannels,
	"a dead channel delays no other":   deadChannel,
	"a burst becomes a digest":         burst,
	"a bad URL is refused at dispatch": badURL,
}

func TestChannels(t *testing.T) {
	shared := rig.New(t)
	for name, story := range stories {
		t.Run(name, func(t *testing.T) { story(t, shared) })
	}
}

func pickChannels(t *testing.T, shared *rig.Home) {
	t.Helper()
	phone, pager := serve(t, http.StatusOK), serve(t, http.StatusOK)
	h := ownConfig(t, shared, fmt.Sprintf("notify:\n- {url: %q, name: phone}\n- {url: %q, name: pager, when: failure}\n", phone.ntfy(), pager.ntfy()))
	passed, failed, picked := h.Run("--", "true"), h.Run("--", "false"), h.Run("--notify", "pager", "--", "false")
	require.Equal(t, []string{"inbox", "phone"}, reached(h.Done(passed)))
	require.Equal(t, []string{"inbox", "phone", "pager"}, reached(h.Done(failed)))
	require.Equal(t, []string{"inbox", "pager"}, reached(h.Done(picked)))
	require.Equal(t, []int{1, 1, 0}, []int{len(phone.about(passed)), len(phone.about(failed)), len(phone.about(picked))})
	require.Equal(t, []int{0, 1, 1}, []int{len(pager.about(passed)), len(pager.about(failed)), len(pager.about(picked))})

	refused := h.Starter("run", "--notify", "fone", "--", "true")
	require.NotZero(t, refused.Code)
	require.Contains(t, refused.Stderr, "use one of inbox, phone, pager")
}

func deadChannel(t *testing.T, shared *rig.Home) {
	t.Helper()
	hook, gone, alive := serve(t, http.StatusServiceUnavailable), serve(t, http.StatusForbidden), serve(t, http.StatusOK)
	rest := fmt.Sprintf("notify:\n- {webhook: %q, secret: %q, name: hook}\n- {url: %q, name: alive}\n", "http://"+hook.host+"/"+topic, secret, alive.ntfy())
	h := ownConfig(t, shared, rest+fmt.Sprintf("- {url: %q, name: gone}\n", gone.ntfy()))
	id := h.Run("--shell", "--", `cat "$ROUSE_CONFIG"`)
	h.Await(id, "failing on two channels", func(t task.Task) bool {
		return sendTo(t, "hook").Error != "" && sendTo(t, "gone").State == task.SendFailed && len(alive.about(id)) == 1
	})

	printed := map[string]rig.Result{
		"show": h.Must("show", string(id)), "status": h.Must("daemon", "status"), "run": h.Must("run", "--notify", "inbox", "--", "true"),
	}
	for command, result := range printed {
		require.Regexp(t, `hook .*503`, result.Stdout+result.Stderr, command)
		require.Regexp(t, `gone.*403`, result.Stdout+result.Stderr, command)
	}
	rig.Eventually(t, "a retry", func() bool { return len(hook.about(id)) > 1 })
	hook.status.Store(http.StatusOK)
	require.Equal(t, []string{"inbox", "hook", "alive"}, reached(h.Done(id)))
	require.Len(t, gone.about(id), 1, "a refusal is not tried again")

	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	for _, attempt := range hook.about(id) {
		var notice task.Notice
		require.NoError(t, verifier.Verify([]byte(attempt.body), attempt.header))
		require.NoError(t, json.Unmarshal([]byte(attempt.body), &notice))
		require.Regexp(t, "^"+string(id)+"-result-1-", notice.ID)
		require.Equal(t, notice.ID, attempt.header.Get("webhook-id"))
	}

	everything := fmt.Sprint(printed, h.Must("--json", "show", string(id)), h.Must("logs", string(id)), hook.about(id), alive.about(id),
		h.Read(h.State+"/"+home.WorkerLog), withPayloads(h.History(id)))
	require.Contains(t, everything, `"channel":"hook"`)
	require.NotContains(t, everything, topic)
	require.NotContains(t, everything, strings.TrimPrefix(secret, "whsec_"))

	h.WriteConfig(rest)
	require.NotRegexp(t, "Channel (hook|gone)", fmt.Sprint(h.Must("daemon", "status")), "one has recovered, and one is removed")
}

// withPayloads adds to a history what its payloads say.
func withPayloads(history string) string {
	parts := []string{history}
	for _, match := range regexp.MustCompile(`"data":\s*"([^"]+)"`).FindAllStringSubmatch(history, -1) {
		payload, _ := base64.StdEncoding.DecodeString(match[1])
		parts = append(parts, string(payload))
	}
	return strings.Join(parts, "\n")
}

func burst(t *testing.T, shared *rig.Home) {
	t.Helper()
	const jobs = 16
	phone, hook := serve(t, http.StatusOK), serve(t, http.StatusOK)
	h := ownConfig(t, shared, fmt.Sprintf("notify:\n- {url: %q, name: busy}\n- {webhook: %q, secret: %q}\n", phone.ntfy(), "http://"+hook.host, secret))
	latch := h.Latch()
	var ids []task.ID
	for i := range jobs {
		ids = append(ids, h.Run("--shell", "--", fmt.Sprintf("%s; echo answer-%d.; exit %d", latch.Wait(), i, i%2)))
	}
	latch.Open()
	for i, id := range ids {
		require.Equal(t, []string{"inbox", "busy", "webhook"}, reached(h.Done(id)))
		require.Len(t, hook.about(id), 1, "a program gets every notice")
		require.Len(t, phone.about(id), 1)
		require.Contains(t, phone.about(id)[0].body, fmt.Sprintf("answer-%d.", i))
	}
	require.Less(t, len(phone.about("")), jobs)
	for _, message := range phone.about("") {
		assert.NotRegexp(t, `(?s)✅.*❌`, message.body, "failures come first")
	}
}

func badURL(t *testing.T, shared *rig.Home) {
	t.Helper()
	h := ownConfig(t, shared, "notify:\n- url: telegram://bot:"+topic+"@telegram\n")
	refused := h.Starter("run", "--", "true")
	require.NotZero(t, refused.Code)
	require.Contains(t, refused.Stderr, "channel telegram: the telegram url is not valid")
	require.NotContains(t, refused.Stderr, topic)
}
