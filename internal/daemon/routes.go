package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/pprof"

	"github.com/rouse/rouse/internal/api"
)

func (d *Daemon) routes(serving context.Context) http.Handler {
	r := router{mux: http.NewServeMux(), serving: serving, failed: d.noteFailure}
	handle(r, api.Status, d.status)
	handle(r, api.Stop, func(ctx context.Context, none api.None) (api.StatusReply, error) {
		defer d.stop()
		return d.status(ctx, none)
	})
	handle(r, api.Dispatch, d.dispatch)
	handle(r, api.Get, d.get)
	handle(r, api.List, d.tasks.List)
	stream(r, api.Logs, d.logs)
	handle(r, api.Cancel, d.cancel)
	handle(r, api.Accept, d.accept)
	handle(r, api.Dismiss, d.dismiss)
	handle(r, api.Redeliver, d.redeliver)
	handle(r, api.ReadAll, func(ctx context.Context, _ api.None) (api.None, error) {
		return api.None{}, d.tasks.MarkAllRead(ctx, "")
	})
	handle(r, api.Ended, d.ended)
	handle(r, api.Session, d.changeSession)
	handle(r, api.Moved, d.sessionMoved)
	handle(r, api.Relay, d.relay)
	handle(r, api.Stats, d.stats)
	handle(r, api.UI, d.ui)
	r.mux.Handle("GET /healthz", d.Monitor)
	r.mux.Handle("GET /metrics", d.Monitor)
	r.mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	r.mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	return r.mux
}

type router struct {
	mux     *http.ServeMux
	serving context.Context
	failed  func(error)
}

func handle[Request, Reply any](r router, endpoint api.Endpoint[Request, Reply], do func(context.Context, Request) (Reply, error)) {
	route(r, endpoint, do, func(w http.ResponseWriter, answer Reply) { reply(w, http.StatusOK, answer) })
}

func stream[Request any](r router, endpoint api.Endpoint[Request, api.Stream], do func(context.Context, Request) (func(io.Writer) error, error)) {
	route(r, endpoint, do, func(w http.ResponseWriter, write func(io.Writer) error) {
		w.Header().Set("Content-Type", "application/octet-stream")
		out := flushing{w}
		_, _ = out.Write(nil)
		if write(out) != nil {
			// A stream that just ended would pass for a whole one.
			panic(http.ErrAbortHandler)
		}
	})
}

func route[Request, Reply, Answer any](r router, endpoint api.Endpoint[Request, Reply], do func(context.Context, Request) (Answer, error), send func(http.ResponseWriter, Answer)) {
	r.mux.HandleFunc("POST "+endpoint.Path, func(w http.ResponseWriter, call *http.Request) {
		request, err := endpoint.Decode(w, call)
		var answer Answer
		if err == nil {
			answer, err = do(call.Context(), request)
			r.failed(err)
		}
		switch {
		case err == nil:
			send(w, answer)
		case r.serving.Err() != nil && errors.Is(call.Context().Err(), context.Canceled):
			reply(w, errStopping.Code.HTTPStatus(), errStopping)
		default:
			failure := api.ErrorOf(err)
			reply(w, failure.Code.HTTPStatus(), failure)
		}
	})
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
