package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/telegram"

	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/task"
)

const telegramUnits = 4096

type telegramBot struct {
	config  *telegram.Config
	address string
	// reached holds the chats that have a message which another chat still
	// lacks, so that its retry does not buzz them again.
	reached sync.Map
}

type telegramMessage struct {
	Chat     string           `json:"chat_id"`
	Thread   int              `json:"message_thread_id,omitempty"`
	Text     string           `json:"text"`
	Entities []telegramEntity `json:"entities"`
	Silent   bool             `json:"disable_notification,omitempty"`
	Preview  struct {
		Disabled bool `json:"is_disabled"`
	} `json:"link_preview_options"`
}

// telegramEntity formats a range of the text, which so needs no escaping.
type telegramEntity struct {
	Type   string `json:"type"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
}

func newTelegram(address *url.URL) (service, error) {
	var parsed telegram.Service
	if err := parsed.Initialize(address, nil); err != nil {
		return nil, err
	}
	return &telegramBot{config: parsed.Config, address: "https://api.telegram.org/bot" + parsed.Config.Token + "/sendMessage"}, nil
}

func (b *telegramBot) message(m Message) telegramMessage {
	title, body := defuse(m.labelled(b.config.Title).Title), defuse(m.Body)
	message := telegramMessage{Text: title + "\n" + body, Silent: !b.config.Notification, Entities: []telegramEntity{
		{Type: "bold", Length: units(title)},
		{Type: "pre", Offset: units(title) + 1, Length: units(body)},
	}}
	// A preview would have Telegram fetch an address that the job printed.
	message.Preview.Disabled = true
	return message
}

func (b *telegramBot) Fits(m Message) bool { return units(b.message(m).Text) <= telegramUnits }

// Show tries every chat. It fails for good only once no chat is worth another try.
func (b *telegramBot) Show(ctx context.Context, m Message) error {
	var temporary, final error
	for _, chat := range b.config.Chats {
		if _, has := b.reached.Load(m.ID + chat); has {
			continue
		}
		err := b.post(ctx, chat, b.message(m))
		if task.IsPermanent(err) {
			final = err
		} else if temporary = cmp.Or(temporary, err); err == nil {
			b.reached.Store(m.ID+chat, true)
		}
	}
	if temporary != nil {
		return temporary
	}
	for _, chat := range b.config.Chats {
		b.reached.Delete(m.ID + chat)
	}
	return final
}

func (b *telegramBot) post(ctx context.Context, chat string, message telegramMessage) error {
	id, thread, _ := strings.Cut(chat, ":")
	message.Chat = id
	message.Thread, _ = strconv.Atoi(thread)
	reply, err := postJSON(ctx, b.address, "", message)
	var answer struct {
		Parameters struct {
			Seconds float64 `json:"retry_after"`
		} `json:"parameters"`
	}
	if reply.Status == http.StatusTooManyRequests && json.Unmarshal(reply.Body, &answer) == nil {
		return request.Later(err, answer.Parameters.Seconds)
	}
	return err
}
