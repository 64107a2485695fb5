package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/task"
)

// maxRunnerAttempts ends the retries of a runner that keeps failing, so that a
// notice says so. A dead worker is no such failure: it returns no error.
const maxRunnerAttempts = 10

// Executed is how the job ended, masked and small.
type Executed struct {
	Outcome       task.Outcome `json:"outcome"`
	Tail          string       `json:"tail,omitempty"`
	Result        string       `json:"result,omitempty"`
	ResultInexact bool         `json:"result_inexact,omitempty"`
	// Event is set, in place of all the rest, for news of a job that goes on.
	Event *task.Event `json:"event,omitempty"`
}

// CopyTo gives a task its job's end.
func (e Executed) CopyTo(t *task.Task) {
	t.Outcome, t.Tail, t.Result, t.ResultInexact = &e.Outcome, e.Tail, e.Result, e.ResultInexact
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
	case err == nil && (exit.Stalled || exit.Event != nil):
		return summarizeEvent(exit, scrub, s.host.outputFormat(t.JobID())), nil
	case err == nil:
		done := summarize(exit, scrub, s.host.outputFormat(t.JobID()))
		s.host.keepResult(ctx, t, exit, &done)
		return done, nil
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

func summarizeEvent(exit Exit, scrub scrubber, format secret.Format) Executed {
	event := task.Event{Kind: task.NoticeStalled}
	if exit.Event != nil {
		event = *exit.Event
	}
	if event.Sign == task.SignWatching {
		found := readLogs(exit.Logs, task.Failed, scrub, format)
		event.Lines, event.Cause = found.Tail, found.Line
		return Executed{Event: &event}
	}
	// The lines are shown as they are, with no search for a failure.
	event.Lines = readLogs(exit.Logs, task.Succeeded, scrub, format).Tail
	return Executed{Event: &event}
}

func summarize(exit Exit, scrub scrubber, format secret.Format) Executed {
	done := Executed{Outcome: exit.Outcome}
	done.Outcome.Detail = scrub.line(exit.Outcome.Detail)
	found := readLogs(exit.Logs, exit.Outcome.Kind, scrub, format)
	done.Tail, done.Outcome.Cause = found.Tail, causeOf(exit.Outcome, found)
	if exit.Result != "" && !exit.ResultLeftOut && task.FitsInResult(exit.Result) {
		done.Result = scrub().Mask(exit.Result)
	}
	return done
}
