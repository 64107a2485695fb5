package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/slack"

	"github.com/rouse/rouse/task"
)

const (
	// slackUnits is under the 4,000 at which Slack splits a message.
	slackUnits       = 3900
	slackPostMessage = "https://slack.com/api/chat.postMessage"
)

// slackTemporary are the errors of Slack's Web API that may be gone at the next try.
var slackTemporary = []string{"ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout"}

type slackChannel struct {
	config  *slack.Config
	address string
}

type slackMessage struct {
	slack.MessagePayload
	Markup      bool `json:"mrkdwn"`
	UnfurlLinks bool `json:"unfurl_links"`
	UnfurlMedia bool `json:"unfurl_media"`
}

func newSlack(address *url.URL) (service, error) {
	config, err := slack.CreateConfigFromURL(address)
	switch {
	case err != nil:
		return nil, err
	case !config.Token.IsAPIToken():
		return &slackChannel{config: config, address: config.Token.WebhookURL()}, nil
	case config.Channel == "" || config.Channel == "webhook":
		return nil, errors.New("a bot token needs a channel's ID after the @")
	}
	return &slackChannel{config: config, address: slackPostMessage}, nil
}

func (s *slackChannel) text(m Message) string {
	return asEntities.Replace(defuse(m.labelled(s.config.Title).Text()))
}

func (s *slackChannel) Fits(m Message) bool { return units(s.text(m)) <= slackUnits }

func (s *slackChannel) Show(ctx context.Context, m Message) error {
	message := slackMessage{MessagePayload: slack.MessagePayload{Text: s.text(m), BotName: s.config.BotName, ThreadTS: s.config.ThreadTS}}
	message.SetIcon(s.config.Icon)
	if s.config.Channel != "webhook" {
		message.Channel = s.config.Channel
	}
	if !s.config.Token.IsAPIToken() {
		_, err := postJSON(ctx, s.address, "", message)
		return err
	}
	reply, err := postJSON(ctx, s.address, s.config.Token.Authorization(), message)
	if err != nil {
		return err
	}
	// The Web API answers 200 to a failure too.
	var answer slack.APIResponse
	if err := json.Unmarshal(reply.Body, &answer); err != nil {
		return fmt.Errorf("%s answered with no JSON: %w", reply.Host, err)
	}
	if answer.Ok {
		return nil
	}
	if err = fmt.Errorf("%s answered %s", reply.Host, answer.Error); slices.Contains(slackTemporary, answer.Error) {
		return err
	}
	return task.Permanent(err)
}
