package service

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/rouse/rouse/internal/api"
)

var errStopping = &api.Error{Code: api.Stopping, Message: "the worker is stopping"}

// Router turns the API's endpoints into HTTP handlers.
type Router struct {
	Mux *http.ServeMux
	// Serving ends when the worker stops.
	Serving context.Context
	// Failed hears of each call's error. Optional.
	Failed func(error)
}

// HandleCalls serves the endpoints that the socket and the network have in common, but for the list, whose bounds differ.
func (r Router) HandleCalls(calls func(context.Context) (*Calls, error)) {
	Handle(r, api.Get, on(calls, (*Calls).get))
	Handle(r, api.Count, on(calls, (*Calls).count))
	Handle(r, api.Cancel, on(calls, (*Calls).cancel))
	Handle(r, api.Accept, on(calls, (*Calls).accept))
	Handle(r, api.Dismiss, on(calls, (*Calls).dismiss))
	Handle(r, api.ReadOwned, on(calls, (*Calls).readOwned))
	Handle(r, api.Session, on(calls, (*Calls).changeSession))
}

// on finds the Calls afresh for each request, since a shared store comes and goes with the config.
func on[Request, Reply any](calls func(context.Context) (*Calls, error), do func(*Calls, context.Context, Request) (Reply, error)) func(context.Context, Request) (Reply, error) {
	return func(ctx context.Context, request Request) (reply Reply, err error) {
		c, err := calls(ctx)
		if err != nil {
			return reply, err
		}
		return do(c, ctx, request)
	}
}

// Handle serves an endpoint that answers with JSON.
func Handle[Request, Reply any](r Router, endpoint api.Endpoint[Request, Reply], do func(context.Context, Request) (Reply, error)) {
	route(r, endpoint, do, func(w http.ResponseWriter, answer Reply) { reply(w, http.StatusOK, api.Public(answer)) })
}

// Stream serves an endpoint that answers with bytes.
func Stream[Request any](r Router, endpoint api.Endpoint[Request, api.Stream], do func(context.Context, Request) (func(io.Writer) error, error)) {
	route(r, endpoint, do, func(w http.ResponseWriter, write func(io.Writer) error) {
		w.Header().Set("Content-Type", "application/octet-stream")
		if endpoint.Path == api.Events.Path {
			w.Header().Set("Content-Type", "text/event-stream")
			// These keep a proxy from holding events back.
			w.Header().Set("Cache-Control", "no-cache, no-transform")
			w.Header().Set("X-Accel-Buffering", "no")
		}
		out := flushing{w}
		_, _ = out.Write(nil)
		if write(out) != nil {
			// A stream that just ended would pass for a whole one.
			panic(http.ErrAbortHandler)
		}
	})
}

func route[Request, Reply, Answer any](r Router, endpoint api.Endpoint[Request, Reply], do func(context.Context, Request) (Answer, error), send func(http.ResponseWriter, Answer)) {
	r.Mux.HandleFunc("POST "+endpoint.Path, func(w http.ResponseWriter, call *http.Request) {
		request, err := endpoint.Decode(w, call)
		var answer Answer
		if err == nil {
			if answer, err = do(call.Context(), request); err != nil && r.Failed != nil {
				r.Failed(err)
			}
		}
		switch {
		case err == nil:
			send(w, answer)
		case r.Serving.Err() != nil && errors.Is(call.Context().Err(), context.Canceled):
			fail(w, errStopping)
		default:
			fail(w, err)
		}
	})
}

func fail(w http.ResponseWriter, err error) {
	failure := api.ErrorOf(err)
	reply(w, failure.Code.HTTPStatus(), failure)
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// flushing sends each write at once, for a caller that follows a log.
type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err == nil {
		err = http.NewResponseController(f.w).Flush()
	}
	return n, err
}
