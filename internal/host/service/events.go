package service

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// keepAlive is shorter than the time after which proxies close a silent stream.
const keepAlive = 15 * time.Second

// events streams that an owner's tasks have changed, and never how, so a client that missed one has lost nothing.
// The first event comes once the watch has begun. A client that reads the tasks on each event is then always up to date.
func (c *Calls) events(ctx context.Context, r api.OwnerRequest) (func(io.Writer) error, error) {
	if err := task.ValidateName("owner", string(r.Owner)); err != nil {
		return nil, task.Refuse(err)
	}
	return func(w io.Writer) error {
		const event, comment = "event: changed\ndata: {}\n\n", ":\n\n"
		changed, stop := c.Tasks.Watch(r.Owner)
		defer stop()
		for next := event; ; {
			if _, err := io.WriteString(w, next); err != nil {
				return err
			}
			select {
			case <-ctx.Done():
				return nil
			case <-changed:
				next = event
			case <-time.After(keepAlive):
				next = comment
			}
		}
	}, nil
}

// asPost lets a GET with the owner in its query, which is all that EventSource can send, reach the endpoint.
func asPost(endpoint http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, get *http.Request) {
		body, _ := json.Marshal(api.OwnerRequest{Owner: task.Owner(get.URL.Query().Get("owner"))})
		post := get.Clone(get.Context())
		post.Method, post.Body = http.MethodPost, io.NopCloser(bytes.NewReader(body))
		endpoint.ServeHTTP(w, post)
	}
}
