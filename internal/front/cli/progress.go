package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/task"
)

const (
	progressEvery = 500 * time.Millisecond
	progressBytes = 4 << 10
)

// statusLine writes over the last one, if stderr is a terminal. "" clears it.
func (a *app) statusLine(text string) {
	if width, ok := a.terminal(a.stderr); ok {
		fmt.Fprint(a.stderr, "\r", ansi.EraseEntireLine, ansi.Truncate(text, width-1, "…"))
	}
}

// showProgress keeps a running job's time and latest output on the status line.
func (a *app) showProgress(ctx context.Context, requests []api.TaskRequest) (stop func()) {
	if _, ok := a.terminal(a.stderr); !ok {
		return func() {}
	}
	return wait.Background(ctx, func(ctx context.Context) {
		defer a.statusLine("")
		for wait.Sleep(ctx, progressEvery) {
			a.statusLine(a.progress(ctx, requests))
		}
	})
}

func (a *app) progress(ctx context.Context, requests []api.TaskRequest) string {
	worker := a.worker.IfRunning()
	for _, request := range requests {
		t, err := api.Get.Call(ctx, worker, api.GetRequest{TaskRequest: request, Peek: true})
		if err != nil || t.Settled() {
			continue
		}
		line := fmt.Sprintf("%s %s %s", t.ID, t.State, task.Duration(time.Since(t.CreatedAt).Round(time.Second)))
		if log, err := api.Logs.Open(ctx, worker, api.LogsRequest{TaskRequest: request, Last: progressBytes}); err == nil {
			end, _ := secret.Glance(log, 4*progressBytes)
			_ = log.Close()
			line += "  " + terminal.Line(program.LastLine([]byte(end)), progressBytes)
		}
		return line
	}
	return ""
}
