package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

const healthTimeout = 3 * time.Second

var errNoToken = &api.Error{Code: api.Unauthorized, Message: "send one of the worker's api.tokens as Authorization: Bearer TOKEN"}

type prefixesKey struct{}

// Handler serves ROUSE_LISTEN: the monitor's health and metrics to anyone, and the API to those who have a token.
func (r *Replica) Handler(serving context.Context, monitor http.Handler) http.Handler {
	calls := func(ctx context.Context) (*Calls, error) {
		current, err := r.calls()
		if err != nil {
			return nil, err
		}
		c := *current
		c.forProduct = ctx.Value(prefixesKey{}) == nil
		return &c, nil
	}
	router := Router{Mux: http.NewServeMux(), Serving: serving}
	router.HandleCalls(calls)
	Handle(router, api.List, on(calls, (*Calls).listPage))
	Handle(router, api.Run, on(calls, (*Calls).run))
	Handle(router, api.Result, on(calls, (*Calls).result))
	Handle(router, api.Report, on(calls, (*Calls).report))
	Handle(router, api.OwnersInbox, on(calls, (*Calls).inbox))
	Handle(router, api.Forget, on(calls, (*Calls).forget))
	Stream(router, api.Events, on(calls, (*Calls).events))
	router.Mux.Handle("GET "+api.Events.Path, asPost(router.Mux))

	mux := http.NewServeMux()
	mux.Handle("/", monitor)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, call *http.Request) {
		ctx, cancel := context.WithTimeout(call.Context(), healthTimeout)
		defer cancel()
		if !r.storeTakesWrites(ctx) {
			http.Error(w, "the store does not answer, or is read-only", http.StatusServiceUnavailable)
			return
		}
		monitor.ServeHTTP(w, call)
	})
	mux.HandleFunc("/v1/", func(w http.ResponseWriter, call *http.Request) {
		switch tokens := r.Config().API.Tokens; {
		case len(tokens) == 0:
			http.NotFound(w, call)
		case !hasToken(call, tokens):
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, errNoToken)
		default:
			ctx, cancel := context.WithCancel(call.Context())
			defer cancel()
			defer context.AfterFunc(serving, cancel)()
			if call.Header.Get(api.PrefixHeader) != "" {
				ctx = context.WithValue(ctx, prefixesKey{}, true)
			}
			router.Mux.ServeHTTP(w, call.WithContext(ctx))
		}
	})
	return mux
}

// hasToken compares hashes, and all of them, so that its time tells nothing of a token or its length.
func hasToken(call *http.Request, tokens []string) bool {
	scheme, offered, _ := strings.Cut(call.Header.Get("Authorization"), " ")
	offeredSum, matches := sha256.Sum256([]byte(strings.TrimSpace(offered))), 0
	for _, token := range tokens {
		sum := sha256.Sum256([]byte(token))
		matches |= subtle.ConstantTimeCompare(offeredSum[:], sum[:])
	}
	return matches == 1 && strings.EqualFold(scheme, "Bearer")
}

// listPage bounds a list, since a shared store may hold millions of tasks.
func (c *Calls) listPage(ctx context.Context, filter task.Filter) ([]task.Task, error) {
	if filter.Limit > api.MaxPage {
		return nil, task.Refuse(fmt.Errorf("limit is over %d: ask for the next page with the last ID as before", api.MaxPage))
	}
	filter.Limit = cmp.Or(filter.Limit, api.DefaultPage)
	return c.List(ctx, filter)
}
