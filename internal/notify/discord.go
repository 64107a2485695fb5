package notify

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/discord"

	"github.com/rouse/rouse/internal/plumbing/request"
)

const (
	discordUnits   = 2000
	suppressEmbeds = 1 << 2
)

type discordHook struct {
	config  *discord.Config
	address string
}

type discordMessage struct {
	Content  string `json:"content"`
	Username string `json:"username,omitempty"`
	Avatar   string `json:"avatar_url,omitempty"`
	Flags    int    `json:"flags"`
	Mentions struct {
		Parse [0]string `json:"parse"`
	} `json:"allowed_mentions"`
}

func newDiscord(address *url.URL) (service, error) {
	var parsed discord.Service
	if err := parsed.Initialize(address, nil); err != nil {
		return nil, err
	}
	hook, err := url.Parse(discord.CreateAPIURLFromConfig(parsed.Config))
	if err != nil {
		return nil, err
	}
	// Without wait, Discord answers 204 even to a message that it then loses.
	query := hook.Query()
	query.Set("wait", "true")
	hook.RawQuery = query.Encode()
	return &discordHook{config: parsed.Config, address: hook.String()}, nil
}

func (d *discordHook) text(m Message) string { return markdown(m.labelled(d.config.Title)) }

func (d *discordHook) Fits(m Message) bool { return units(d.text(m)) <= discordUnits }

func (d *discordHook) Show(ctx context.Context, m Message) error {
	reply, err := postJSON(ctx, d.address, "", discordMessage{Content: d.text(m), Username: d.config.Username, Avatar: d.config.Avatar, Flags: suppressEmbeds})
	var limit struct {
		Seconds float64 `json:"retry_after"`
	}
	if reply.Status == http.StatusTooManyRequests && json.Unmarshal(reply.Body, &limit) == nil {
		return request.Later(err, limit.Seconds)
	}
	return err
}
