package activities

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// maxFunctionOutput is how much of the end of a function's output is held for its tail.
const maxFunctionOutput = 1 << 20

// Call runs one of the host's functions.
func (s *Steps) Call(ctx context.Context, t task.Task) (Executed, error) {
	function, ok := s.host.Functions[t.Call.Function]
	if !ok {
		return Executed{Outcome: task.Outcome{Kind: task.NotStarted, Detail: fmt.Sprintf("this worker has no function %q", t.Call.Function)}}, nil
	}
	info := activity.GetInfo(ctx)
	// The beats outlast a cancel, since a function that is slow to stop is still alive.
	beating, stopBeating := context.WithCancel(ctx)
	defer stopBeating()
	ctx, stopJob := context.WithCancelCause(ctx)
	defer stopJob(nil)
	go s.host.BeatOften(beating, stopJob)
	if t.Timeout > 0 {
		// The workflow's own timer would reach the function only with a heartbeat.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, t.Timeout.Std(), errTimedOut)
		defer cancel()
	}
	scrub := s.host.Scrubber(t.ID)
	outcome := task.Outcome{Kind: task.Succeeded, StartedAt: time.Now().UTC()}
	output := &endBuffer{}
	ctx, stopProgress := engine.WatchProgress(ctx, s.host, t, int(info.Attempt))
	defer stopProgress()
	ctx, withheld := engine.WatchWithholding(ctx)
	// Only the function's own return ends the wait, so that its last words are in the tail.
	result, err := engine.InTime(context.WithoutCancel(ctx), func() (string, error) {
		whole := t
		if err := engine.UntilStored(ctx, func(ctx context.Context) (err error) {
			whole, err = engine.WithInput(ctx, s.host.Store, t)
			return err
		}); err != nil {
			return "", err
		}
		return function(ctx, whole, output)
	})()
	outcome.EndedAt = time.Now().UTC()
	switch stopped := context.Cause(ctx); {
	case errors.Is(stopped, errTimedOut):
		outcome.Kind = task.TimedOut
	case temporal.IsCanceledError(stopped):
		outcome.Kind = task.Cancelled
	case err == nil:
	case int(info.Attempt) < t.Call.Attempts && !engine.IsFinal(err):
		_, _ = engine.ChangeJob(ctx, s.host.Store, t, nil, func(job *store.Job) error {
			job.Progress = task.Progress{Attempt: int(info.Attempt), LastError: scrub.Line(err.Error())}
			return nil
		})
		return Executed{}, scrub.Failure(err)
	case stopped != nil:
		outcome.Kind, outcome.Detail = task.Lost, WorkerStopped
	default:
		outcome.Kind = task.Failed
		fmt.Fprintf(output, "\n%v", err)
	}
	shown := strings.TrimLeft(output.String(), "\n")
	exit := parts.Exit{Outcome: outcome, Result: result, ResultLeftOut: withheld.Load() && s.host.MaxResultBytes > 0 && result != ""}
	if !exit.ResultLeftOut {
		shown = cmp.Or(shown, result)
	}
	exit.Logs = []parts.Log{parts.TextLog(shown)}
	return summarizeCall(ctx, s.host, t, exit), nil
}

var errTimedOut = errors.New("the task's time-out has passed")

// WorkerStopped is why a call is lost.
const WorkerStopped = "The worker that ran it stopped."

// summarizeCall says when a result is dropped. Unlike a command's, it is in no file.
func summarizeCall(ctx context.Context, h engine.Host, t task.Task, exit parts.Exit) Executed {
	done := summarize(exit, h.Scrubber(t.ID), engine.OneOffFormat())
	if kept := keepResult(ctx, h, t, exit, &done); !kept && (exit.ResultLeftOut || !task.FitsInResult(exit.Result)) {
		why := task.ResultNotKept
		if limit := h.MaxResultBytes; limit > 0 && len(exit.Result) > limit {
			why = fmt.Sprintf("Its result is not kept, as it is over %d MiB: return a reference to it.", limit>>20)
		}
		done.Outcome.Detail = strings.TrimSpace(done.Outcome.Detail + " " + why)
	}
	return done
}

// Returned is how an activity or a child workflow ended, not yet masked.
type Returned struct {
	Outcome task.Outcome    `json:"outcome"`
	Value   json.RawMessage `json:"value,omitempty"`
	// NotJSON is set in place of Value for a value that cannot be read.
	NotJSON bool   `json:"not_json,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// Summarize makes a tail and a result of what an activity or a child workflow returned.
func (s *Steps) Summarize(ctx context.Context, t task.Task, returned Returned) (Executed, error) {
	defer engine.Heartbeat(ctx)()
	return returned.Summary(ctx, s.host, t), nil
}

// Summary takes a string as it is, and anything else as JSON.
func (returned Returned) Summary(ctx context.Context, h engine.Host, t task.Task) Executed {
	var result, shown string
	if len(returned.Value) > 0 && json.Unmarshal(returned.Value, &result) != nil {
		var indented bytes.Buffer
		_ = json.Indent(&indented, returned.Value, "", "  ")
		result, shown = string(returned.Value), indented.String()
	}
	exit := parts.Exit{Outcome: returned.Outcome, Logs: []parts.Log{parts.TextLog(cmp.Or(returned.Failure, shown, result))}, Result: result, ResultLeftOut: returned.NotJSON}
	return summarizeCall(ctx, h, t, exit)
}

// endBuffer keeps the end of what is written to it, from the start of a line.
type endBuffer struct {
	mu   sync.Mutex
	data []byte
}

func (b *endBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.data = append(b.data, p...); len(b.data) > 2*maxFunctionOutput {
		cut := len(b.data) - maxFunctionOutput
		b.data = slices.Clone(b.data[cut+bytes.IndexByte(b.data[cut:cut+maxFunctionOutput/2], '\n')+1:])
	}
	return len(p), nil
}

func (b *endBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.data)
}
