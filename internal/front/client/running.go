package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// earlierTasks is how far back the same command is looked for, so that show does not slow as history grows.
const earlierTasks = 200

// Shown is a task as show gives it. While its job runs, Tail is the output so far.
type Shown struct {
	task.Task
	// LastRun is set for a running job whose command has run to its end before.
	LastRun *LastRun `json:"last_run,omitempty"`
	// elsewhere is set for a service's task, whose output so far is not known here.
	elsewhere bool
}

// LastRun is the latest earlier run of the same command in the same directory.
type LastRun struct {
	ID      task.ID          `json:"id"`
	Outcome task.OutcomeKind `json:"outcome"`
	Took    task.Duration    `json:"took"`
}

// Show returns a task, and marks its result as read.
func (c Client) Show(ctx context.Context, request api.TaskRequest) (Shown, error) {
	t, err := api.Get.Call(ctx, c, api.GetRequest{TaskRequest: request})
	if err != nil || t.State != task.Running || t.Outcome != nil || c.Service != nil {
		return Shown{Task: t, elsewhere: c.Service != nil}, err
	}
	var soFar strings.Builder
	if err := c.CopyLog(ctx, &soFar, api.LogsRequest{TaskRequest: api.TaskRequest{ID: string(t.ID)}, Tail: true}); err != nil {
		return Shown{}, err
	}
	t.Tail = strings.TrimSuffix(soFar.String(), "\n")
	last, err := c.lastRun(ctx, t)
	return Shown{Task: t, LastRun: last}, err
}

func (c Client) lastRun(ctx context.Context, t task.Task) (*LastRun, error) {
	earlier, err := api.List.Call(ctx, c, task.Filter{Before: t.ID, Limit: earlierTasks})
	for _, other := range earlier {
		same := other.Dir == t.Dir && other.On == t.On && other.Adopted == nil && other.CommandLine(other.Argv) == t.CommandLine(t.Argv)
		if same && other.Outcome != nil && slices.Contains([]task.OutcomeKind{task.Succeeded, task.Failed}, other.Outcome.Kind) {
			return &LastRun{ID: other.ID, Outcome: other.Outcome.Kind, Took: other.Outcome.Elapsed()}, nil
		}
	}
	return nil, err
}

// Account is the task's, with a running job's output so far and how long it may take.
func (s Shown) Account() string {
	if s.State != task.Running || s.Outcome != nil || s.elsewhere {
		return s.Task.Account()
	}
	timing := fmt.Sprintf("It was asked for %s ago.", task.Duration(time.Since(s.CreatedAt).Round(time.Second)))
	if s.LastRun != nil {
		timing += fmt.Sprintf(" Last time it took %s, and %s.", s.LastRun.Took, s.LastRun.Outcome)
	}
	headline, rest, _ := strings.Cut(s.Task.Account(), "\n")
	footer := strings.LastIndexByte(rest, '\n') + 1
	output := "(no output so far)"
	if match, matched := s.Event(task.NoticeMatched); matched && match.Lines == s.Tail {
		// The account has these lines already.
		return headline + "\n" + timing + "\n" + rest
	}
	if s.Tail != "" {
		output = task.Fence("output so far", s.Tail)
	}
	return headline + "\n" + timing + "\n" + rest[:footer] + output + "\n" + rest[footer:]
}

// Sighting is the answer to a wait for a line.
type Sighting struct {
	task.Task
	// Matched is false if the job ended with no such line. The task then has its result.
	Matched bool `json:"matched"`
	// Lines are the output around the matching line, masked.
	Lines string `json:"lines,omitempty"`
}

// WaitForLine returns once a line of the job's output matches, also an earlier
// one, or the job has ended. A match marks nothing as read.
func (c Client) WaitForLine(ctx context.Context, request api.TaskRequest, pattern string) (Sighting, error) {
	if err := task.ValidatePattern("--for", pattern); err != nil {
		return Sighting{}, task.Refuse(err)
	}
	t, err := api.Get.Call(ctx, c, api.GetRequest{TaskRequest: request, Peek: true})
	if err != nil {
		return Sighting{}, err
	}
	request.ID = string(t.ID)
	var lines strings.Builder
	if err := c.CopyLog(ctx, &lines, api.LogsRequest{TaskRequest: request, Follow: true, Match: pattern}); err != nil {
		return Sighting{}, errors.Join(err, ctx.Err())
	}
	if lines.Len() > 0 {
		t, err = api.Get.Call(ctx, c, api.GetRequest{TaskRequest: request, Peek: true})
		return Sighting{Task: t, Matched: true, Lines: strings.TrimSuffix(lines.String(), "\n")}, err
	}
	ended, err := c.Wait(ctx, []api.TaskRequest{request})
	if err != nil {
		return Sighting{}, err
	}
	return Sighting{Task: ended[0]}, nil
}

// Account gives the lines, fenced as data, or else the task's result.
func (s Sighting) Account() string {
	switch {
	case !s.Matched:
		return "No line matched before the job ended.\n" + s.Task.Account()
	case s.Outcome != nil:
		return fmt.Sprintf("A line matched. Task %s has since ended: %s.\n%s", s.ID, s.Outcome, task.Fence("output", s.Lines))
	default:
		return fmt.Sprintf("A line matched. Task %s goes on.\n%s", s.ID, task.Fence("output", s.Lines))
	}
}
