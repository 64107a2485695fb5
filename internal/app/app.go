// Package app calls a product's own web app: one address, one secret, and a JSON body whose type says what is asked.
// Each file has one type of call.
package app

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/rouse/rouse/internal/notify"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/task"
)

// Subject is the start of each call about one task.
type Subject struct {
	// Type says what is asked: job, cancel, state, apply or notice.
	Type    string         `json:"type"`
	Task    task.ID        `json:"task"`
	Job     string         `json:"job"`
	Owner   task.Owner     `json:"owner,omitempty"`
	Session task.SessionID `json:"session,omitempty"`
	// Meta is the spec's.
	Meta json.RawMessage `json:"meta,omitempty"`
}

// About returns the subject of a call about a task whose job is at the app.
func About(callType string, t task.Task) Subject {
	return Subject{Type: callType, Task: t.ID, Job: t.Call.Job, Owner: t.Owner, Session: t.Session, Meta: t.Meta}
}

// Client calls the app. Its errors name no address, since a product shows them to its users.
type Client struct{ URL, Secret string }

// ErrNoApp is the answer of a client with no address.
var ErrNoApp = errors.New("this worker has no app to call: set app.url and app.secret in its config")

// Post makes a call that is harmless to repeat. id is its webhook-id. Any status is a reply, not an error.
func (c Client) Post(ctx context.Context, id string, body any) (request.Reply, error) {
	return c.post(ctx, id, body, request.Request{})
}

// PostOnce is Post for a call that must not arrive twice. Only an error that is request.ErrUnanswered means that it may have arrived.
func (c Client) PostOnce(ctx context.Context, id string, body any) (request.Reply, error) {
	return c.post(ctx, id, body, request.Request{Transport: unpooled})
}

// unpooled opens a connection for each call. One that the app closed while it was idle would leave in doubt whether the call arrived.
var unpooled = &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}

func (c Client) post(ctx context.Context, id string, body any, r request.Request) (reply request.Reply, err error) {
	if c.URL == "" {
		return reply, ErrNoApp
	}
	var encoded bytes.Buffer
	if err := encode(&encoded, body); err != nil {
		return reply, task.Permanent(err)
	}
	r.Method, r.URL, r.Body, r.Alias = http.MethodPost, c.URL, encoded.Bytes(), "the app"
	if r.Header, err = notify.Webhook(c).Sign(id, r.Body); err != nil {
		return reply, err
	}
	return request.Do(ctx, r)
}

// encode leaves <, > and & as they are, which would otherwise take six bytes each.
func encode(w io.Writer, body any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(body)
}
