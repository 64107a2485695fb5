package activities

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/internal/tail"
	"github.com/rouse/rouse/task"
)

// maxRunnerAttempts ends the retries of a runner that keeps failing, so that a
// notice says so. A dead worker is no such failure: it returns no error.
const maxRunnerAttempts = 10

// Executed is how the job ended, masked and small.
type Executed struct {
	Outcome task.Outcome `json:"outcome"`
	Stalled bool         `json:"stalled,omitempty"`
	Tail    string       `json:"tail,omitempty"`
	Result  string       `json:"result,omitempty"`
}

// AwaitTurn returns when the job may start.
func (s *Steps) AwaitTurn(ctx context.Context, t task.Task) error {
	if s.host.Scheduler == nil {
		return nil
	}
	defer heartbeat(ctx)()
	return s.host.scrubber(t.ID).failure(s.host.Scheduler.AwaitTurn(ctx, t))
}

// Execute starts the job or reattaches to it, and returns when it has ended.
func (s *Steps) Execute(ctx context.Context, t task.Task) (Executed, error) {
	if s.host.Runner == nil {
		return Executed{Outcome: task.Outcome{Kind: task.NotStarted, Detail: "this worker runs no commands"}}, nil
	}
	defer heartbeat(ctx)()
	scrub := s.host.scrubber(t.JobID())
	exit, err := s.host.Runner.Run(ctx, t)
	switch {
	case err == nil:
		return summarize(exit, scrub), nil
	case ctx.Err() != nil:
		return Executed{}, ctx.Err()
	case activity.GetInfo(ctx).Attempt >= maxRunnerAttempts:
		err = task.Permanent(err)
	}
	return Executed{}, scrub.failure(err)
}

// Stop ends the job, or keeps it from starting.
func (s *Steps) Stop(ctx context.Context, t task.Task) error {
	if s.host.Runner == nil {
		return nil
	}
	defer heartbeat(ctx)()
	return s.host.scrubber(t.JobID()).failure(s.host.Runner.Stop(ctx, t))
}

func summarize(exit Exit, scrub scrubber) Executed {
	done := Executed{Outcome: exit.Outcome, Stalled: exit.Stalled}
	done.Outcome.Detail = scrub.line(exit.Outcome.Detail)
	var parts []string
	for _, log := range exit.Logs {
		if text := tailOf(log, scrub); text != "" {
			parts = append(parts, text)
		}
	}
	done.Tail = strings.Join(parts, "\n")
	if exit.Result != "" && task.FitsInResult(exit.Result) {
		done.Result = scrub().Mask(exit.Result)
	}
	return done
}

func tailOf(log Log, scrub scrubber) string {
	if closer, ok := log.Content.(io.Closer); ok {
		defer closer.Close()
	}
	text, err := tail.Read(log.Content, log.Size, scrub())
	if err != nil && !errors.Is(err, io.EOF) {
		text = fmt.Sprintf("[the output could not be read: %s]", scrub.line(err.Error()))
	}
	if log.Heading == "" {
		return text
	}
	return strings.TrimSuffix("["+scrub.line(log.Heading)+"]\n"+text, "\n")
}
