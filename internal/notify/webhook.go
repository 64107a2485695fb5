package notify

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/task"
)

// Webhook is an address that takes JSON, signed as Standard Webhooks specifies.
type Webhook struct{ URL, Secret string }

func (w Webhook) signer() (*standardwebhooks.Webhook, error) {
	signer, err := standardwebhooks.NewWebhook(w.Secret)
	if err != nil {
		return nil, task.Permanent(errors.New("the webhook's secret is not whsec_ followed by base64"))
	}
	return signer, nil
}

// Check implements Channel.
func (w Webhook) Check() error {
	if !request.IsAddress(w.URL) {
		return errors.New("a webhook needs an address that starts with http:// or https://")
	}
	_, err := w.signer()
	return err
}

// Send implements Channel.
func (w Webhook) Send(ctx context.Context, notice task.Notice) error {
	body, err := json.Marshal(notice)
	if err != nil {
		return task.Permanent(err)
	}
	_, err = w.Post(ctx, notice.ID, body)
	return err
}

// Sign returns the headers of a message.
func (w Webhook) Sign(id string, body []byte) (http.Header, error) {
	signer, err := w.signer()
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return nil, task.Permanent(err)
	}
	header := http.Header{"Content-Type": {"application/json"}}
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return header, nil
}

// Post sends one signed message, and returns the body of a 2xx reply.
func (w Webhook) Post(ctx context.Context, id string, body []byte) ([]byte, error) {
	header, err := w.Sign(id, body)
	if err != nil {
		return nil, err
	}
	reply, err := request.Do(ctx, request.Request{Method: http.MethodPost, URL: w.URL, Header: header, Body: body})
	if err != nil {
		return nil, err
	}
	// A server's error page may quote the path.
	return reply.Body, scrub(reply.Failure(), secretsOf(w.URL))
}
