// Package testapp is a product's web app on loopback. It checks each call's signature, keeps the
// call, and hands it to the handler of its type. It can be stopped and started again, as in a deploy.
package testapp

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// Secret is the app's.
const Secret = "whsec_bWFkZS11cC1zZWNyZXQtb2YtMzItYnl0ZXMtaGVyZSE=" //nolint:gosec // It is made up.

// Call is one call that the app has had.
type Call struct {
	api.AppCall
	// ID is its webhook-id.
	ID   string
	Body []byte
	At   time.Time
}

// As reads a call's body as its wire type.
func As[T any](c Call) (body T) {
	if err := json.Unmarshal(c.Body, &body); err != nil {
		panic(err)
	}
	return body
}

// Handler answers one type of call.
type Handler func(w http.ResponseWriter, r *http.Request, call Call)

// App is the web app. A type of call with no handler is answered 204.
type App struct {
	URL string
	// Secret is the one that a call must be signed with.
	Secret string

	t        testing.TB
	address  string
	mu       sync.Mutex
	server   *http.Server
	handlers map[api.AppCallType]Handler
	calls    []Call
}

// New starts an app, which stops with the test.
func New(tb testing.TB) *App {
	tb.Helper()
	a := &App{Secret: Secret, t: tb, address: "127.0.0.1:0", handlers: map[api.AppCallType]Handler{}}
	a.Start()
	a.URL = "http://" + a.address + "/rouse"
	tb.Cleanup(a.Stop)
	return a
}

// Start listens at the app's address again.
func (a *App) Start() {
	listener, err := new(net.ListenConfig).Listen(a.t.Context(), "tcp", a.address)
	require.NoError(a.t, err)
	server := &http.Server{Handler: a, ReadHeaderTimeout: time.Minute}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.address, a.server = listener.Addr().String(), server
	go func() { _ = server.Serve(listener) }()
}

// Stop cuts every connection, and refuses new ones.
func (a *App) Stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	_ = a.server.Close()
}

// Config is the app's line in a worker's config.
func (a *App) Config() string { return fmt.Sprintf("app: {url: %q, secret: %q}\n", a.URL, a.Secret) }

// On sets the handler of a type of call.
func (a *App) On(callType api.AppCallType, handler Handler) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.handlers[callType] = handler
}

// Calls lists the calls of a type about a task, or about any for "".
func (a *App) Calls(callType api.AppCallType, id task.ID) []Call {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.calls), func(c Call) bool { return c.Type != callType || (id != "" && c.Task != id) })
}

// Await returns the nth of those calls, from 1, once it has come.
func (a *App) Await(callType api.AppCallType, id task.ID, n int) Call {
	a.t.Helper()
	require.Eventually(a.t, func() bool { return len(a.Calls(callType, id)) >= n }, time.Minute, 5*time.Millisecond, "%s call %d about %q", callType, n, id)
	return a.Calls(callType, id)[n-1]
}

func (a *App) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	verifier, _ := standardwebhooks.NewWebhook(a.Secret)
	call := Call{ID: r.Header.Get(standardwebhooks.HeaderWebhookID), Body: body, At: time.Now()}
	if !assert.NoError(a.t, verifier.Verify(body, r.Header)) || !assert.NoError(a.t, json.Unmarshal(body, &call.AppCall)) {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	a.mu.Lock()
	a.calls = append(a.calls, call)
	handler := a.handlers[call.Type]
	a.mu.Unlock()
	if handler == nil {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	handler(w, r, call)
}

// Line sends one line of an answer at once.
func Line(w http.ResponseWriter, format string, args ...any) {
	fmt.Fprintf(w, format+"\n", args...)
	_ = http.NewResponseController(w).Flush()
}
