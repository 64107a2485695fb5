package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/internal/tail"
	"github.com/rouse/rouse/task"
)

func (a *app) wait() *cobra.Command {
	var timeout task.Duration
	command := &cobra.Command{
		Use:   "wait ID...",
		Short: "Wait for results, and exit with the job's code",
		Long: `Wait until each task's result and verdict are in, and print them. The exit code
is that of the first job that did not succeed. With several IDs, --json prints an array.`,
		Example: "  starter wait k3f9\n  starter wait --timeout 5m k3f9 a81c",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout.Std())
				defer cancel()
			}
			var requests []api.TaskRequest
			for _, id := range args {
				requests = append(requests, a.about(id))
			}
			return a.waitFor(ctx, requests)
		},
	}
	command.Flags().Var(duration(&timeout), "timeout", "stop waiting after this long; the job goes on")
	return a.onTasks(command, cobra.MinimumNArgs(1), task.Filter{Open: true})
}

func (a *app) waitFor(ctx context.Context, requests []api.TaskRequest) error {
	stopProgress := a.showProgress(ctx, requests)
	tasks, err := a.worker.Wait(ctx, requests)
	stopProgress()
	if errors.Is(err, context.DeadlineExceeded) {
		a.remark("Still running. The job goes on, and its notice will come.")
		return exitPending
	}
	if err != nil {
		return err
	}
	if len(tasks) == 1 {
		err = emit(a, tasks[0], a.printTask)
	} else {
		err = emit(a, tasks, a.printTasks)
	}
	if err != nil {
		return err
	}
	for _, t := range tasks {
		if code := codeOfJob(*t.Outcome); code != exitOK {
			return code
		}
	}
	return nil
}

const (
	progressEvery = 500 * time.Millisecond
	progressBytes = 4 << 10
	clearLine     = "\r" + ansi.EraseEntireLine
)

// showProgress keeps one line on a terminal with a running job's time and latest output.
func (a *app) showProgress(ctx context.Context, requests []api.TaskRequest) (stop func()) {
	width, ok := a.terminal(a.stderr)
	if !ok {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var shown sync.WaitGroup
	shown.Go(func() {
		defer fmt.Fprint(a.stderr, clearLine)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(progressEvery):
				fmt.Fprint(a.stderr, clearLine, ansi.Truncate(a.progress(ctx, requests), width-1, "…"))
			}
		}
	})
	return func() {
		cancel()
		shown.Wait()
	}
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
			end, _ := io.ReadAll(log)
			_ = log.Close()
			line += "  " + strings.ReplaceAll(program.LastLine([]byte((*tail.Masker)(nil).Clean(string(end)))), "\t", " ")
		}
		return line
	}
	return ""
}
