package daemon

import (
	"context"
	"net/http"
	"net/http/pprof"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/host/service"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

func (d *Daemon) routes(serving context.Context) http.Handler {
	r := service.Router{Mux: http.NewServeMux(), Serving: serving, Failed: d.noteFailure}
	r.HandleCalls(func(context.Context) (*service.Calls, error) { return d.calls, nil })
	service.Handle(r, api.Status, d.status)
	service.Handle(r, api.Stop, func(ctx context.Context, none api.None) (api.StatusReply, error) {
		defer d.stop()
		return d.status(ctx, none)
	})
	service.Handle(r, api.Dispatch, d.dispatch)
	service.Handle(r, api.List, d.calls.List)
	service.Handle(r, api.Checks, d.checks)
	service.Stream(r, api.Logs, d.logs)
	service.Handle(r, api.LogPart, d.logPart)
	service.Handle(r, api.SearchLog, d.searchLog)
	service.Handle(r, api.LastLines, d.lastLines)
	service.Handle(r, api.Record, d.calls.Find)
	service.Handle(r, api.Records, d.records)
	service.Handle(r, api.Mark, d.mark)
	service.Handle(r, api.Preview, d.preview)
	service.Handle(r, api.Redeliver, d.redeliver)
	service.Handle(r, api.ReadAll, func(ctx context.Context, _ api.None) (api.None, error) {
		return api.None{}, d.ledger.MarkAllRead(ctx, "")
	})
	service.Handle(r, api.Ended, d.ended)
	service.Handle(r, api.Moved, d.sessionMoved)
	service.Handle(r, api.Relay, d.relay)
	service.Handle(r, api.Poll, d.poll)
	service.Handle(r, api.Follow, d.follow)
	service.Handle(r, api.Verdict, d.verdict)
	service.Handle(r, api.Stale, d.stale)
	service.Handle(r, api.Stats, d.stats)
	service.Handle(r, api.UI, d.ui)
	r.Mux.Handle("GET /healthz", d.Monitor)
	r.Mux.Handle("GET /metrics", d.Monitor)
	r.Mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	r.Mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	return r.Mux
}

// find returns a task as it was last recorded.
func (d *Daemon) find(ctx context.Context, prefix string) (task.Task, error) {
	return d.calls.Find(ctx, api.TaskRequest{ID: prefix})
}

func (d *Daemon) redeliver(ctx context.Context, r api.TaskRequest) (api.Steered, error) {
	return d.calls.Steer(ctx, r, d.tasks.Redeliver)
}

// ended hears from a supervisor. If this process is not the one that was
// watching the job, the workflow need not wait to find that out.
func (d *Daemon) ended(ctx context.Context, r api.TaskRequest) (api.None, error) {
	t, open := d.machine.OpenTask(task.ID(r.ID))
	if !open || t.Outcome != nil || d.machine.IsAttached(t.ID) {
		return api.None{}, nil
	}
	return api.None{}, d.control.SignalIfOpen(ctx, t, workflows.SignalReattach)
}
