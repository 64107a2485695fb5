package notify

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

var hello = Message{ID: "1", Title: "title", Body: "body"}

func TestATopicIsEnough(t *testing.T) {
	for address, want := range map[string]string{
		"ntfy://ntfy.sh/my-topic":                    "https://ntfy.sh/my-topic",
		"ntfy://box:8080/my-topic?scheme=http":       "http://box:8080/my-topic",
		"ntfy://me:pass@box/my-topic?disabletls=yes": "http://box/my-topic",
	} {
		require.Equal(t, want, URL(address).(urlScreen).service.(ntfyTopic).config.GetAPIURL())
	}
}

func TestNtfyOptionsReachTheServer(t *testing.T) {
	headers := make(chan http.Header, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { headers <- r.Header }))
	defer server.Close()
	address := "ntfy://:tk_x@" + strings.TrimPrefix(server.URL, "https://") + "/topic?title=laptop&tags=a,b&cache=no"
	require.ErrorContains(t, URL(address).Show(t.Context(), hello), "certificate")

	urgent := hello
	urgent.Urgent = true
	for options, priority := range map[string]string{"": "High", "&priority=low": "Low"} {
		require.NoError(t, URL(address+"&disabletlsverification=yes"+options).Show(t.Context(), urgent))
		header := <-headers
		require.Equal(t, []string{priority, "a,b", "no", "Basic OnRrX3g="},
			[]string{header.Get("X-Priority"), header.Get("X-Tags"), header.Get("X-Cache"), header.Get("Authorization")})
	}
}

func TestAPlainNtfyServerNamesItsOption(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	require.ErrorContains(t, URL("ntfy://"+server.Listener.Addr().String()+"/topic").Show(t.Context(), hello), "?scheme=http")
}

func TestABadURLIsExplainedWithoutItsSecret(t *testing.T) {
	for address, want := range map[string]string{
		"https://hooks.example/" + token:                        "must start with a service's name",
		token:                                                   "must start with a service's name",
		"127.0.0.1:80/" + token:                                 "must start with a service's name",
		"logger://":                                             "must start with a service's name",
		"ntfy://me:" + token + "%zz@box/topic":                  "percent-encode",
		"ntfy://" + token:                                       "topic is required",
		"ntfy://box/" + token + "?colour=red":                   "colour",
		"ntfy://box/" + token + "?scheme=ftp":                   "http or https",
		"slack://hook:" + token + "@webhook":                    "token",
		"discord://" + token:                                    "token",
		"telegram://bot:" + token + "@telegram?chats=1":         "invalid telegram token",
		"telegram://1:" + token + "@telegram":                   "no channels",
		"smtp://me:" + token + "@box/?from=a@example.com":       "toAddress",
		"smtp://me:" + token + "@box/?from=a@example.com&to=me": "mail address",
		"pushbullet://" + token:                                 "token",
	} {
		err := URL(address).Check()
		require.ErrorContains(t, err, want, address)
		require.NotContains(t, err.Error(), token)
		require.True(t, task.IsPermanent(URL(address).Show(t.Context(), hello)))
	}
}

// Dispatch checks every channel, so a check must not wait for a network.
func TestCheckingMatrixDoesNotLogIn(t *testing.T) {
	require.NoError(t, URL("matrix://me:"+token+"@127.0.0.1:1/?rooms=!a:b").Check())
}

func TestAnUnreachableServiceIsNamedWithoutItsSecret(t *testing.T) {
	for _, screen := range []Screen{
		URL("ntfy://127.0.0.1:1/" + token), URL("generic://127.0.0.1:1/" + token), URL("matrix://me:" + token + "@127.0.0.1:1/"),
		URL("mattermost://127.0.0.1:1/" + token), aimed(t, telegramURL, "http://127.0.0.1:1"),
	} {
		err := screen.Show(t.Context(), hello)
		require.ErrorContains(t, err, "refused")
		require.NotContains(t, err.Error(), token)
		require.False(t, task.IsPermanent(err))
	}
}

func TestSlackFailsWithA200(t *testing.T) {
	for cause, final := range map[string]bool{"channel_not_found": true, "internal_error": false} {
		mock := slackMock(fmt.Sprintf(`{"ok":false,"error":%q}`, cause), "/api/chat.postMessage", "Bearer xoxb-123456789012-1234567890123-"+token)
		err := aimed(t, slackBotURL, newReceiver(t).serve(t, mock)).Show(t.Context(), hello)
		require.ErrorContains(t, err, cause)
		require.Equal(t, final, task.IsPermanent(err))
	}
}

func TestARetryForOneTelegramChatSparesTheOthers(t *testing.T) {
	chats := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		message, _ := telegramMock.read(r, body)
		if chats <- message.id; len(chats) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer server.Close()
	bot := aimed(t, telegramURL+",43:7", server.URL)
	require.Error(t, bot.Show(t.Context(), hello))
	require.NoError(t, bot.Show(t.Context(), hello))
	require.Len(t, chats, 3)
	require.Equal(t, []string{"42", "43", "42"}, []string{<-chats, <-chats, <-chats})
}

func TestEmailInsistsOnTLSWhenAsked(t *testing.T) {
	r := newReceiver(t)
	address := "smtp://me:" + token + "@" + r.serveSMTP(t) + "/?from=a@example.com&to=b@example.com&"
	for _, option := range []string{"encryption=ExplicitTLS", "requirestarttls=yes", "encryption=ImplicitTLS"} {
		require.ErrorContains(t, URL(address+option).Show(t.Context(), hello), map[bool]string{true: "tls:", false: "STARTTLS"}[strings.Contains(option, "Implicit")])
	}
	require.Empty(t, r.attempts())
}

func FuzzURL(f *testing.F) {
	for _, scheme := range schemes() {
		f.Add(scheme + "://a:b@127.0.0.1:1/c?d=e")
		f.Add(scheme + "://")
	}
	f.Fuzz(func(t *testing.T, address string) {
		if err := URL(address).Check(); err != nil {
			require.NotEmpty(t, err.Error())
		}
	})
}
