package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/internal/cause"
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
	found := readLogs(exit.Logs, exit.Outcome.Kind, scrub)
	done.Tail, done.Outcome.Cause = found.Tail, ""
	if failedByItself(exit.Outcome) {
		done.Outcome.Cause = found.Line
	}
	if exit.Result != "" && task.FitsInResult(exit.Result) {
		done.Result = scrub().Mask(exit.Result)
	}
	return done
}

// minRoom is kept for a log, however short it is.
const minRoom = 1 << 10

// readLogs shares one tail's room between the logs. A later log is nearer to the job's end, so its cause comes first.
func readLogs(logs []Log, outcome task.OutcomeKind, scrub scrubber) (all cause.Found) {
	var parts []string
	room := tail.MaxBytes
	for i, log := range logs {
		// Each later log is sure of an even share, or of as much as it can use.
		kept := 0
		for _, later := range logs[i+1:] {
			kept += int(min(int64(room/(len(logs)-i)), max(later.Size+int64(len(later.Heading)), minRoom)))
		}
		found := readLog(log, outcome, room-kept, scrub)
		if found.Tail != "" {
			parts, room = append(parts, found.Tail), room-len(found.Tail)-1
		}
		all.Line = cmp.Or(found.Line, all.Line)
	}
	all.Tail = strings.Join(parts, "\n")
	return all
}

// readLog returns the plain tail of a job that has succeeded, and searches the log of any other for failures.
func readLog(log Log, outcome task.OutcomeKind, room int, scrub scrubber) (found cause.Found) {
	if closer, ok := log.Content.(io.Closer); ok {
		defer closer.Close()
	}
	var heading string
	if log.Heading != "" {
		heading = "[" + tail.Start(scrub.line(log.Heading), room/4) + "]\n"
	}
	room -= len(heading)
	var err error
	if outcome == task.Succeeded {
		found.Tail, err = tail.Read(log.Content, log.Size, scrub())
		found.Tail = tail.End(found.Tail, room)
	} else {
		found, err = cause.Find(log.Content, log.Size, scrub(), room)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		note := fmt.Sprintf("[the output could not be read: %s]\n", scrub.line(err.Error()))
		found.Tail = note + tail.End(found.Tail, room-len(note))
	}
	found.Tail = strings.TrimSuffix(heading+found.Tail, "\n")
	return found
}

// failedByItself reports whether the output can say why the job ended. An error
// that it printed is not why it was cancelled, timed out or killed from outside.
func failedByItself(outcome task.Outcome) bool {
	return outcome.Kind == task.Failed || outcome.Kind == task.Killed && (outcome.Signal == "SIGABRT" || outcome.Signal == "SIGSEGV")
}
