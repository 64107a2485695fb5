package notify

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

// subject is one kind of channel, with what its protocol can express.
type subject struct {
	// Either screen or channel connects it to a receiver.
	screen  func(*testing.T, *receiver) Screen
	channel func(*testing.T, *receiver) Channel

	carriesID, knowsFinal, knowsPause bool
}

func hostOf(origin string) string { return strings.TrimPrefix(origin, "http://") }

func byURL(service httpService, address func(host string) string) func(*testing.T, *receiver) Screen {
	return func(t *testing.T, r *receiver) Screen {
		t.Helper()
		return URL(address(hostOf(r.serve(t, service))))
	}
}

func byFixedHost(service httpService, address string) subject {
	return subject{knowsFinal: true, knowsPause: true, screen: func(t *testing.T, r *receiver) Screen {
		t.Helper()
		return aimed(t, address, r.serve(t, service))
	}}
}

var subjects = map[string]subject{
	"ntfy": {carriesID: true, knowsFinal: true, knowsPause: true,
		screen: byURL(ntfyMock, func(host string) string { return "ntfy://" + host + "/" + token + "?scheme=http" })},
	"slack hook": byFixedHost(slackMock("ok", "/services/T00000000/B00000000/"+token, ""), slackHookURL),
	"slack bot":  byFixedHost(slackMock(`{"ok":true}`, "/api/chat.postMessage", "Bearer xoxb-123456789012-1234567890123-"+token), slackBotURL),
	"discord":    byFixedHost(discordMock, discordURL),
	"telegram":   byFixedHost(telegramMock, telegramURL),
	"shoutrrr's generic": {knowsFinal: true,
		screen: byURL(genericMock, func(host string) string { return "generic+http://" + host + "/" + token })},
	"shoutrrr's gotify": {knowsFinal: true,
		screen: byURL(gotifyMock, func(host string) string { return "gotify://" + host + "/A" + token[:14] + "?disabletls=yes" })},
	"email": {carriesID: true, knowsFinal: true, screen: func(t *testing.T, r *receiver) Screen {
		t.Helper()
		return URL("smtp://me:" + token + "@" + r.serveSMTP(t) + "/?from=rouse@example.com&to=me+jobs@example.com")
	}},
	"webhook": {carriesID: true, knowsFinal: true, knowsPause: true, channel: func(t *testing.T, r *receiver) Channel {
		t.Helper()
		return Webhook{URL: r.serve(t, webhookMock) + "/" + token, Secret: webhookSecret}
	}},
	"command": {carriesID: true, channel: func(t *testing.T, r *receiver) Channel {
		t.Helper()
		origin := r.serve(t, httpService{read: func(_ *http.Request, body []byte) (received, error) {
			var notice task.Notice
			err := json.Unmarshal(body, &notice)
			return received{id: notice.ID, text: notice.Text}, err
		}})
		self, err := os.Executable()
		require.NoError(t, err)
		return Command{Argv: []string{self}, Env: []string{forwardTo + "=" + origin}}
	}},
}

// forwardTo makes the test binary a notifier, which posts its stdin to a receiver.
const forwardTo = "NOTIFY_TEST_FORWARD_TO"

func TestMain(m *testing.M) {
	origin := os.Getenv(forwardTo)
	if origin == "" {
		os.Exit(m.Run())
	}
	response, err := http.Post(origin, "application/json", os.Stdin)
	if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
		os.Exit(1)
	}
}

// link is a subject with its receiver.
type link struct {
	subject
	*receiver
	send func(task.Notice) error
}

func (s subject) connect(t *testing.T) link {
	t.Helper()
	l := link{subject: s, receiver: newReceiver(t)}
	var channel Channel
	if s.screen != nil {
		channel = NewPaced(s.screen(t, l.receiver), patience)
	} else {
		channel = s.channel(t, l.receiver)
	}
	require.NoError(t, channel.Check())
	require.Empty(t, l.attempts(), "a check sends nothing")
	l.send = func(notice task.Notice) error {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		err := channel.Send(ctx, notice)
		if err != nil {
			require.NotContains(t, err.Error(), token[:14])
		}
		return err
	}
	return l
}

// read sends a task's notice, and returns the one message that came.
func (l link) read(t *testing.T, of task.Task) string {
	t.Helper()
	before := len(l.attempts())
	require.NoError(t, l.send(noticeOf(of)))
	require.Len(t, l.attempts(), before+1)
	return strings.ReplaceAll(l.attempts()[before].text, gap, "")
}

const hostileLine = "stray _ * ``` `x` <!channel> @everyone <@U1> &amp; <b> [a](http://example.com) $(touch marker) 日本語😀"

var promises = map[string]func(*testing.T, link){
	"the outcome, title and verdict come first": func(t *testing.T, l link) {
		t.Helper()
		first, rest, _ := strings.Cut(l.read(t, ended("k3f9", 3, "loss 0.25")), "\n")
		require.Contains(t, first, "failed (exit 3): train [applicable]")
		require.Contains(t, rest, "loss 0.25")
		require.Contains(t, rest, "starter show k3f9")
	},
	"20 KB of markup and mentions stays text, and keeps its end": func(t *testing.T, l link) {
		t.Helper()
		job := ended("k3f9", 0, strings.Repeat(hostileLine+"\n", 200)+"the answer is 42")
		job.Title = "_a_ `b` <!here> @here"
		text := l.read(t, job)
		require.Contains(t, text, job.Title)
		require.Contains(t, text, hostileLine+"\nthe answer is 42\n")
		require.Contains(t, text, "starter show k3f9")
	},
	"text that grows when escaped still fits": func(t *testing.T, l link) {
		t.Helper()
		for _, unit := range []string{"&", "`", "😀", "@a"} {
			job := ended("k3f9", 0, strings.Repeat(unit, 9000)+"END")
			job.Title, job.Report = strings.Repeat(unit, 9000), &task.Report{State: task.ReportDone, Text: strings.Repeat(unit, 9000)}
			require.Contains(t, l.read(t, job), unit+"END")
		}
	},
	"bytes that are not text do no harm": func(t *testing.T, l link) {
		t.Helper()
		job := ended("k3f9", 0, "a\x00b\xffc\n.\nEND")
		job.Title = "x\r\nBcc: other@example.com"
		text := l.read(t, job)
		require.True(t, utf8.ValidString(text))
		require.Contains(t, text, "c\n.\nEND")
	},
	"a passing failure is tried again under the same ID": func(t *testing.T, l link) {
		t.Helper()
		l.set(troubled)
		err := l.send(noticeOf(ended("k3f9", 0, "x")))
		require.Error(t, err)
		require.False(t, task.IsPermanent(err), "%v", err)
		l.set(accepting)
		l.read(t, ended("k3f9", 0, "x"))
		l.read(t, ended("other", 0, "x"))
		if got := l.attempts(); l.carriesID {
			require.Equal(t, got[0].id, got[1].id)
			require.NotEqual(t, got[1].id, got[2].id)
		}
	},
	"a refusal is final where the protocol can say so": func(t *testing.T, l link) {
		t.Helper()
		l.set(refusing)
		err := l.send(noticeOf(ended("k3f9", 0, "x")))
		require.Error(t, err)
		require.Equal(t, l.knowsFinal, task.IsPermanent(err), "%v", err)
	},
}

func TestEveryChannelKeepsThePromises(t *testing.T) {
	for name, s := range subjects {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for promise, check := range promises {
				t.Run(promise, func(t *testing.T) { check(t, s.connect(t)) })
			}
			t.Run("a silent service is given up when the time is over", func(t *testing.T) {
				ctx, timeOver := context.WithCancel(t.Context())
				defer timeOver()
				r, notice := newReceiver(t), noticeOf(ended("k3f9", 0, "x"))
				r.fallSilent(timeOver)
				var err error
				if s.screen != nil {
					screen := s.screen(t, r)
					err = screen.Show(ctx, compose(notice, screen.Fits))
				} else {
					err = s.channel(t, r).Send(ctx, notice)
				}
				require.Error(t, err)
				require.NotContains(t, err.Error(), token[:14])
				require.False(t, task.IsPermanent(err), "%v", err)
			})
			if s.knowsPause {
				t.Run("a request for a pause is passed on", func(t *testing.T) {
					l := s.connect(t)
					l.set(limiting)
					retry, ok := errors.AsType[*task.RetryError](l.send(noticeOf(ended("k3f9", 0, "x"))))
					require.True(t, ok)
					require.Equal(t, pause, retry.After)
				})
			}
		})
	}
}
