package activities

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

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
	Tail    string       `json:"tail,omitempty"`
	Result  string       `json:"result,omitempty"`
}

// Execute starts the job or reattaches to it, and returns when it has ended.
func (s *Steps) Execute(ctx context.Context, t task.Task) (Executed, error) {
	if s.host.Runner == nil {
		return Executed{Outcome: task.Outcome{Kind: task.NotStarted, Detail: "this worker runs no commands"}}, nil
	}
	defer heartbeat(ctx)()
	scrub := s.host.scrubber(t.ID)
	// The masker is built while the job runs, not between its exit and the notice.
	scrub()
	exit, err := s.host.Runner.Run(ctx, t)
	if err != nil {
		if ctx.Err() == nil && activity.GetInfo(ctx).Attempt >= maxRunnerAttempts {
			err = task.Permanent(err)
		}
		return Executed{}, scrub.failure(err)
	}
	return summarize(exit, scrub), nil
}

// Stop ends the job, or keeps it from starting.
func (s *Steps) Stop(ctx context.Context, t task.Task) error {
	if s.host.Runner == nil {
		return nil
	}
	defer heartbeat(ctx)()
	return s.host.scrubber(t.ID).failure(s.host.Runner.Stop(ctx, t))
}

func summarize(exit Exit, scrub scrubber) Executed {
	done := Executed{Outcome: exit.Outcome}
	done.Outcome.Detail = scrub.line(exit.Outcome.Detail)
	var parts []string
	for _, log := range exit.Logs {
		if text := tailOf(log, scrub); text != "" {
			parts = append(parts, text)
		}
	}
	done.Tail = strings.Join(parts, "\n")
	if isSmallText(exit.Result) {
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

func isSmallText(result string) bool {
	return result != "" && len(result) <= task.MaxResultBytes && utf8.ValidString(result) && !strings.ContainsRune(result, 0)
}
