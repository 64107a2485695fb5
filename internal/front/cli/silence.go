package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/wait"
)

// silence is how long a command runs before it checks on the worker, and how long the worker then has to answer.
const silence = 2 * time.Second

// watchForSilence says once that the worker does not answer, since a command that
// waits for it would otherwise look just like one that waits for a job.
func (a *app) watchForSilence(command *cobra.Command) (stop func()) {
	// An agent reads what these two print, and the third judges the worker itself.
	if slices.Contains([]string{"hook", "mcp", "doctor"}, command.Name()) {
		return func() {}
	}
	return wait.Background(command.Context(), func(ctx context.Context) {
		for wait.Sleep(ctx, silence) {
			if !a.workerAnswers(ctx) && ctx.Err() == nil {
				a.remark("The worker is not answering, and this command still waits for it. Jobs go on meanwhile. "+
					"Its process may be suspended or overloaded; its log is %s", a.worker.Home.Path(home.WorkerLog))
				return
			}
		}
	})
}

// workerAnswers takes a refusal for an answer, as the command itself deals with that.
func (a *app) workerAnswers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	_, _ = api.Status.Call(ctx, a.worker.IfRunning(), api.None{})
	return ctx.Err() == nil
}
