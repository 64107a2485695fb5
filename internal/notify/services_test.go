package notify

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

const (
	webhookSecret = "whsec_bWFkZS11cC1zZWNyZXQtbWFkZS11cC1zZWNyZXQ="
	slackHookURL  = "slack://hook:T00000000-B00000000-" + token + "@webhook"
	slackBotURL   = "slack://xoxb:123456789012-1234567890123-" + token + "@C0001"
	discordURL    = "discord://" + token + "@693853386302554172"
	telegramURL   = "telegram://1234:" + token + "@telegram?chats=42"
)

// aimed opens a service whose host is fixed, and points it at a mock.
func aimed(t *testing.T, address, origin string) Screen {
	t.Helper()
	screen := URL(address).(urlScreen)
	require.NoError(t, screen.Check())
	var target *string
	switch service := screen.service.(type) {
	case *slackChannel:
		target = &service.address
	case *discordHook:
		target = &service.address
	case *telegramBot:
		target = &service.address
	}
	fixed, err := url.Parse(*target)
	require.NoError(t, err)
	*target = origin + fixed.RequestURI()
	return screen
}

func rules(broken map[string]bool) error {
	for rule, is := range broken {
		if is {
			return errors.New(rule)
		}
	}
	return nil
}

func length(text string) int { return len(utf16.Encode([]rune(text))) }

var (
	ping = regexp.MustCompile(`@\w|<!`)

	ntfyMock = httpService{ok: `{"id":"x"}`, read: func(r *http.Request, body []byte) (received, error) {
		title, err := new(mime.WordDecoder).DecodeHeader(r.Header.Get("X-Title"))
		return received{id: r.Header.Get("X-Sequence-ID"), text: title + "\n" + string(body)}, errors.Join(err, rules(map[string]bool{
			"it would be an attachment": len(body) > 4095 || !utf8.Valid(body),
			"wrong topic":               r.URL.Path != "/"+token,
		}))
	}}

	discordMock = httpService{ok: `{}`, limited: fmt.Sprintf(`{"retry_after":%f}`, pause.Seconds()), read: func(r *http.Request, body []byte) (received, error) {
		var m struct {
			Content  string
			Mentions struct{ Parse []string } `json:"allowed_mentions"`
		}
		err := json.Unmarshal(body, &m)
		title, _, _ := strings.Cut(m.Content, "\n```\n")
		escaped := regexp.MustCompile(`\\(.)`)
		return received{text: escaped.ReplaceAllString(title, "$1") + m.Content[len(title):]}, errors.Join(err, rules(map[string]bool{
			"over 2,000 characters":    length(m.Content) > 2000,
			"mentions are parsed":      m.Mentions.Parse == nil || len(m.Mentions.Parse) > 0,
			"the code block is broken": strings.Count(m.Content, "```") != 2 || !strings.HasSuffix(m.Content, "\n```"),
			"the title holds markup":   strings.ContainsAny(escaped.ReplaceAllString(title, ""), "*_`~|<"),
			"wrong address":            r.RequestURI != "/api/webhooks/693853386302554172/"+token+"?wait=true",
		}))
	}}

	telegramMock = httpService{ok: `{"ok":true}`, limited: fmt.Sprintf(`{"ok":false,"parameters":{"retry_after":%.0f}}`, pause.Seconds()),
		read: func(r *http.Request, body []byte) (received, error) {
			var m struct {
				Text     string
				Chat     string `json:"chat_id"`
				Mode     string `json:"parse_mode"`
				Entities []struct{ Offset, Length int }
			}
			err := json.Unmarshal(body, &m)
			last := m.Entities[len(m.Entities)-1]
			return received{id: m.Chat, text: m.Text}, errors.Join(err, rules(map[string]bool{
				"over 4,096 characters":     length(m.Text) > 4096,
				"the text is parsed":        m.Mode != "",
				"an entity misses its text": last.Offset+last.Length != length(m.Text) || last.Length == 0,
				"someone is pinged":         ping.MatchString(m.Text),
				"wrong address, or no chat": r.URL.Path != "/bot1234:"+token+"/sendMessage" || m.Chat == "",
			}))
		}}

	genericMock = httpService{read: func(_ *http.Request, body []byte) (received, error) {
		return received{text: string(body)}, rules(map[string]bool{"too long": len(body) > 2000, "someone is pinged": ping.Match(body)})
	}}

	gotifyMock = httpService{ok: `{"id":1}`, read: func(_ *http.Request, body []byte) (received, error) {
		var m struct{ Title, Message string }
		err := json.Unmarshal(body, &m)
		return received{text: m.Title + "\n" + m.Message}, err
	}}

	webhookMock = httpService{read: func(r *http.Request, body []byte) (received, error) {
		verifier, _ := standardwebhooks.NewWebhook(webhookSecret)
		var notice task.Notice
		err := errors.Join(verifier.Verify(body, r.Header), json.Unmarshal(body, &notice))
		return received{id: r.Header.Get("webhook-id"), text: notice.Text}, err
	}}
)

func slackMock(ok, path, authorization string) httpService {
	return httpService{ok: ok, read: func(r *http.Request, body []byte) (received, error) {
		m := struct {
			Text   string
			Mrkdwn bool
		}{Mrkdwn: true}
		err := json.Unmarshal(body, &m)
		return received{text: html.UnescapeString(m.Text)}, errors.Join(err, rules(map[string]bool{
			"it would be split":      length(m.Text) > 4000,
			"markup is read":         m.Mrkdwn,
			"a control sequence":     strings.ContainsAny(m.Text, "<>"),
			"someone is pinged":      ping.MatchString(m.Text),
			"wrong address or token": r.URL.Path != path || r.Header.Get("Authorization") != authorization,
		}))
	}}
}
