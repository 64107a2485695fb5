package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/output/cause"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/parts"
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
	runner := s.host.RunnerOf(t)
	if runner == nil {
		return Executed{Outcome: task.Outcome{Kind: task.NotStarted, Detail: "this worker runs no commands"}}, nil
	}
	defer engine.Heartbeat(ctx)()
	scrub := s.host.Scrubber(t.JobID())
	exit, err := runner.Run(ctx, t)
	switch {
	case err == nil && t.AtApp():
		done := summarize(exit, scrub, engine.OneOffFormat())
		done.ResultInexact = exit.ResultLeftOut
		return done, nil
	case err == nil && (exit.Stalled || exit.Event != nil):
		return summarizeEvent(exit, scrub, s.host.OutputFormat(t.JobID())), nil
	case err == nil:
		done := summarize(exit, scrub, s.host.OutputFormat(t.JobID()))
		keepResult(ctx, s.host, t, exit, &done)
		return done, nil
	case ctx.Err() != nil:
		return Executed{}, ctx.Err()
	// The runner of an app counts the attempts itself, since a try that finds the app away is none.
	case activity.GetInfo(ctx).Attempt >= maxRunnerAttempts && !t.AtApp():
		err = task.Permanent(err)
	}
	return Executed{}, scrub.Failure(err)
}

// Stop ends the job, or keeps it from starting.
func (s *Steps) Stop(ctx context.Context, t task.Task) error {
	runner := s.host.RunnerOf(t)
	if runner == nil {
		return nil
	}
	defer engine.Heartbeat(ctx)()
	return s.host.Scrubber(t.JobID()).Failure(runner.Stop(ctx, t))
}

func summarizeEvent(exit parts.Exit, scrub engine.Scrubber, format secret.Format) Executed {
	event := task.Event{Kind: task.NoticeStalled}
	if exit.Event != nil {
		event = *exit.Event
	}
	if event.Sign == task.SignWatching {
		found := engine.ReadLogs(exit.Logs, task.Failed, scrub, format)
		event.Lines, event.Cause = found.Tail, found.Line
		return Executed{Event: &event}
	}
	// The lines are shown as they are, with no search for a failure.
	event.Lines = engine.ReadLogs(exit.Logs, task.Succeeded, scrub, format).Tail
	return Executed{Event: &event}
}

func summarize(exit parts.Exit, scrub engine.Scrubber, format secret.Format) Executed {
	done := Executed{Outcome: exit.Outcome}
	done.Outcome.Detail = scrub.Line(exit.Outcome.Detail)
	found := engine.ReadLogs(exit.Logs, exit.Outcome.Kind, scrub, format)
	done.Tail, done.Outcome.Cause = found.Tail, causeOf(exit.Outcome, found)
	if exit.Result != "" && !exit.ResultLeftOut && task.FitsInResult(exit.Result) {
		done.Result = scrub().Mask(exit.Result)
	}
	return done
}

// causeOf is empty for a job that was cancelled, timed out or killed from outside, since an error that it printed is not why it ended.
func causeOf(outcome task.Outcome, found cause.Found) string {
	switch {
	case outcome.Kind == task.Failed, outcome.Kind == task.Killed && (outcome.Signal == "SIGABRT" || outcome.Signal == "SIGSEGV"):
		return found.Line
	case outcome.Kind == task.Ended && found.Clear:
		// With no exit code, only the output can say that the job failed.
		return found.Line
	}
	return ""
}

// keepResult notes whether the task's copy of a result is exact. If it is not,
// the exact one goes to the store, and keepResult reports whether it did.
func keepResult(ctx context.Context, h engine.Host, t task.Task, exit parts.Exit, done *Executed) (kept bool) {
	done.ResultInexact = exit.ResultLeftOut || done.Result != exit.Result
	if done.Result == exit.Result || t.AtHome() || len(exit.Result) > h.MaxResultBytes {
		return false
	}
	// The result exists nowhere else, and the job is not run again for it.
	return engine.UntilStored(ctx, func(ctx context.Context) error { return h.Store.PutResult(ctx, t, []byte(exit.Result)) }) == nil
}
