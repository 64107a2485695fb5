package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// ErrUnwanted refuses a report from an attempt that is over.
var ErrUnwanted = &api.Error{Code: api.Unwanted, Message: "this attempt is over: it was cancelled, overtaken, given up on or followed by another, so stop it"}

// errRepeat stands for a report of an end that is already stored.
var errRepeat = errors.New("the job has ended")

const (
	// maxOutputBytes is how much of the end of a job's output is kept for its tail.
	maxOutputBytes = 16 << 10
	maxRetryPause  = time.Minute
)

// Report takes news of an attempt from outside the request that started it.
func Report(ctx context.Context, h engine.Host, t task.Task, attemptID string, report api.JobReport) error {
	return take(ctx, h, t, attemptID, report, true)
}

// take stores a report, whichever way it came.
func take(ctx context.Context, h engine.Host, t task.Task, attemptID string, report api.JobReport, detached bool) error {
	if err := validate(report); err != nil {
		return err
	}
	_, err := engine.ChangeJob(ctx, h.Store, t, report.Result, func(job *store.Job) error {
		switch {
		case attemptID == "" || job.AttemptID != attemptID || job.Stopped:
			return task.Permanent(ErrUnwanted)
		case job.Outcome != nil:
			return errRepeat
		}
		job.Detached, job.AwaySince, job.Output = job.Detached || detached, time.Time{}, withLine(job.Output, report.Output)
		if report.Progress != nil {
			job.Progress.Value = report.Progress
		}
		if report.Result != nil {
			end(job, task.Succeeded, "")
		} else if report.Error != "" {
			fail(h, t, job, task.Failed, report)
		}
		return nil
	})
	if errors.Is(err, errRepeat) {
		return nil
	}
	return err
}

func validate(report api.JobReport) error {
	switch {
	case report.Result != nil && report.Error != "":
		return task.Refuse(errors.New("a report has a result or an error, and not both"))
	case len(report.Result) > task.MaxExactResultBytes:
		return task.Refuse(fmt.Errorf("the result is over %d MiB: store it yourself, and report a reference to it", task.MaxExactResultBytes>>20))
	case !utf8.Valid(report.Result):
		return task.Refuse(errors.New("the result is not UTF-8"))
	}
	return task.ValidateProgress(report.Progress)
}

// withLine adds to the end of an output, and drops whole lines from its start, so that no part of a secret is left unmasked.
func withLine(output, line string) string {
	if line == "" {
		return output
	}
	output += strings.TrimSuffix(line, "\n") + "\n"
	if excess := len(output) - maxOutputBytes; excess > 0 {
		if _, rest, _ := strings.Cut(output[excess:], "\n"); rest != "" {
			return rest
		}
		return output[excess:]
	}
	return output
}

func end(job *store.Job, kind task.OutcomeKind, detail string) {
	job.Outcome = &task.Outcome{Kind: kind, Detail: detail, EndedAt: time.Now().UTC()}
	if kind != task.NotStarted {
		job.Outcome.StartedAt = job.Since
	}
}

// fail ends an attempt, and with it the job unless it may have another.
func fail(h engine.Host, t task.Task, job *store.Job, kind task.OutcomeKind, report api.JobReport) {
	job.Progress.LastError = h.Scrubber(t.ID).Line(report.Error)
	switch {
	case !report.Final && job.Progress.Attempt < t.Call.Attempts:
		pause := min(time.Second<<min(job.Progress.Attempt-1, 10), maxRetryPause)
		job.AttemptID, job.Output, job.RetryAt = "", withLine(job.Output, report.Error), time.Now().Add(cmp.Or(request.Pause(report.RetryAfter), pause))
	case kind == task.Failed:
		job.Output = withLine(job.Output, report.Error)
		end(job, kind, "")
	default:
		job.Stopped = true
		end(job, kind, "It was given up on, as "+report.Error+".")
	}
}
