// Package app calls a product's own web app for a job, its state, its apply, its wake and its notice.
// Each call is a signed POST to one address, whose body's type says what is asked.
package app

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/notify"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// Address is where the app is called, and the secret that signs each call.
type Address struct{ URL, Secret string }

// ErrNoApp is the answer where no address is set.
var ErrNoApp = errors.New("this worker has no app to call: set app.url and app.secret in its config")

// callTimeout bounds a wake, a notice or an apply. A job has its own.
const callTimeout = 30 * time.Second

// app serves the tasks whose job is in the app.
type app struct {
	address func() Address
	store   store.Store
}

// Into returns the host with parts that call the app for its tasks, and leave any other task to the host's own. The host must have a store.
func Into(host parts.Host, address func() Address) parts.Host {
	a := app{address: address, store: host.Store}
	keys := host.Sources[envelope.Key]
	if keys == nil {
		keys = engine.StoreSource(host.Store, envelope.Key)
	}
	sources := map[envelope.Kind]parts.Source{}
	maps.Copy(sources, host.Sources)
	sources[envelope.Key] = source{a, keys}
	host.AppRunner, host.Sources = runner{a, engine.New(host)}, sources
	host.Applier, host.Notifier, host.Waker = applier{a, host.Applier}, notifier{a, host.Notifier}, a.waker(host.Waker)
	return host
}

func about(callType api.AppCallType, t task.Task) api.AppCall {
	return api.AppCall{Type: callType, Task: t.ID, Job: t.Call.Job, Owner: t.Owner, Session: t.Session, Meta: t.Meta}
}

// unpooled opens a connection for each call that must not arrive twice. One that the
// app closed while it was idle would leave in doubt whether the call arrived.
var unpooled = &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, ForceAttemptHTTP2: true}

// post makes one call, with id as its webhook-id. Its errors name no address, since a product shows them to its users.
func post[Body any](ctx context.Context, to Address, id string, body Body, r request.Request) (reply request.Reply, err error) {
	if to.URL == "" {
		return reply, ErrNoApp
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	// Each <, > and & would otherwise take six bytes.
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return reply, task.Permanent(err)
	}
	r.Method, r.URL, r.Body, r.Alias = http.MethodPost, to.URL, encoded.Bytes(), "the app"
	if r.Header, err = notify.Webhook(to).Sign(id, r.Body); err != nil {
		return reply, err
	}
	return request.Do(ctx, r)
}

// tell makes a call that needs no answer but a 2xx, and is harmless to repeat.
func tell[Body any](ctx context.Context, to Address, id string, body Body) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	reply, err := post(ctx, to, id, body, request.Request{})
	if err != nil {
		return err
	}
	return reply.Failure()
}
